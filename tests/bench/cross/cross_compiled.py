"""C++, C and Fortran, beside <random> with the Mersenne Twister.

compiled.cc and fortran.f90 have the calls.
"""

import ctypes
import functools
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from cross_case import Case, Timer
from cross_numpy import around

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[2] / "build"
# The first parameter's usual value. compiled.cc numbers them in this order.
FUNCTIONS = {
    "gamma": 3,
    "beta": 3,
    "normal": 3,
    "poisson": 30,
    "exponential": 3,
    "chisquare": 5,
    "standard_t": 5,
    "f": 5,
    "uniform": 3,
}
IN_FORTRAN = list(FUNCTIONS)[:4]


@functools.cache
def loop_of(language: str) -> Any:
    if language != "Fortran":
        name = {"C++": "InCpp", "C": "InC", "<random>": "InRandom"}[language]
        return getattr(ctypes.CDLL(str(BUILD / "lib/libgammad_cross.so")), name)
    sources = BUILD / "fortran/gammad.f90", HERE / "fortran.f90"
    links = f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lgammad"
    command = "gfortran", "-O2", "-shared", "-fPIC", "-o", "cross.so", *sources, *links
    subprocess.run(command, cwd=BUILD / "fortran", check=True)
    return ctypes.CDLL(str(BUILD / "fortran/cross.so")).in_fortran


def timers(language: str, function: str, each: bool, size: int) -> tuple[Timer, Timer]:
    value, out = FUNCTIONS[function], np.empty(size)
    a = around(value, size) if each else np.array([float(value)])

    def seconds(loop: Any, repeats: int) -> float:
        numbers = list(FUNCTIONS).index(function), each, size, repeats
        arrays = [ctypes.c_void_p(array.ctypes.data) for array in (a, out)]
        start = time.process_time()
        if loop(*map(ctypes.c_int64, numbers), *arrays) != 0:
            raise RuntimeError(f"{function} failed in {language}")
        return time.process_time() - start

    ours, theirs = loop_of(language), loop_of("<random>")
    return functools.partial(seconds, ours), functools.partial(seconds, theirs)


def cases(sizes: list[int]) -> Iterator[Case]:
    languages = {"C++": list(FUNCTIONS), "C": list(FUNCTIONS), "Fortran": IN_FORTRAN}
    if not shutil.which("gfortran"):
        print("The cases of Fortran are left out, for lack of gfortran.")
        del languages["Fortran"]
    for size in sizes:
        for language, functions in languages.items():
            for function in functions:
                for each in (False, True) if size > 1 else (False,):
                    make = functools.partial(timers, language, function, each, size)
                    form = "array" if each else "number"
                    yield Case(language, function, form, size, "<random>", make)
