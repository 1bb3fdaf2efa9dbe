"""Compiles the bridge to a SYCL runtime: `python -m gammad.sycl build`.

A process can hold only one SYCL runtime, and that is the caller's. So the package has
the bridge's source, which is compiled for that runtime at first need, and then kept.
"""

import argparse
import ctypes
import functools
import hashlib
import importlib
import importlib.util
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from ._core import ServiceError

_SOURCES = Path(__file__).parent / "bridge"
_OPTIONS = "-std=c++17 -O1 -fPIC -shared -w -DSYCL_DISABLE_FSYCL_SYCLHPP_WARNING"
_REMEDY = (
    "load the site's compiler and oneAPI modules, and run `python -m gammad.sycl build`"
)


def _loaded_runtime() -> Path | None:
    maps = os.fsdecode(Path("/proc/self/maps").read_bytes())
    found = re.search(r" (/.*/libsycl\.so\.[\d.]+)$", maps, re.M)
    return Path(found[1]) if found else None


def _runtime_in(prefix: Path) -> Path | None:
    return next((path.resolve() for path in prefix.glob("lib/libsycl.so.*[0-9]")), None)


def _name_for(runtime: Path) -> str:
    return f"libgammad_sycl.so.{runtime.name.split('.')[2]}"


def _known_prefixes() -> list[Path]:
    """oneAPI's module, and the place of pip's and conda's runtimes."""
    return [Path(name) for name in (os.environ.get("CMPLR_ROOT"), sys.prefix) if name]


def _headers_for(runtime: Path) -> Path:
    """Those of another release may need symbols that this one lacks."""
    for prefix in runtime.parents[1], *_known_prefixes():
        theirs = _runtime_in(prefix)
        same = theirs is not None and _name_for(theirs) == _name_for(runtime)
        if same and (prefix / "include/sycl/sycl.hpp").exists():
            return prefix / "include"
    raise ServiceError(
        f"{runtime} has no include/sycl/sycl.hpp beside it or in CMPLR_ROOT; {_REMEDY}"
    )


def _cache_for(runtime: Path) -> Path:
    facts = runtime.stat()
    digest = hashlib.sha256(repr((runtime, facts.st_size, facts.st_mtime)).encode())
    for source in sorted(_SOURCES.rglob("*.*")):
        digest.update(source.read_bytes())
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(cache, "gammad", digest.hexdigest()[:16])


def _compile(runtime: Path, folder: Path) -> Path:
    headers, bridge = _headers_for(runtime), folder / _name_for(runtime)
    paths = [f"-I{_SOURCES}", f"-isystem{headers}", f"-isystem{headers / 'sycl'}"]
    chosen, failures = os.environ.get("CXX"), []
    folder.mkdir(parents=True, exist_ok=True)
    # Every rank of a job may be here at once.
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        made = Path(scratch, bridge.name)
        files = [str(_SOURCES / "bridge.cc"), str(runtime), "-o", str(made)]
        for compiler in [chosen] if chosen else ["g++", "icpx", "clang++"]:
            command = [*shlex.split(compiler), *_OPTIONS.split(), *paths, *files]
            try:
                subprocess.run(
                    command, check=True, capture_output=True, errors="replace"
                )
                return made.replace(bridge)
            except OSError as error:
                failures.append(f"{compiler}: {error.strerror}")
            except subprocess.CalledProcessError as error:
                failures.append(f"{compiler}: {error.stderr.strip()[:1000]}")
    raise ServiceError(
        f"cannot compile the bridge to {runtime}; {_REMEDY}, or name a C++17 compiler "
        f"in CXX ({'; '.join(failures)})"
    )


def _load(runtime: Path) -> ctypes.CDLL:
    cache = _cache_for(runtime)
    for folder in _SOURCES.parent, cache:
        if (ready := folder / _name_for(runtime)).exists():
            return ctypes.CDLL(str(ready))
    try:
        return ctypes.CDLL(str(_compile(runtime, cache)))
    except OSError:
        # A compute node's home folder may be read-only.
        with tempfile.TemporaryDirectory() as scratch:
            return ctypes.CDLL(str(_compile(runtime, Path(scratch))))


@functools.cache
def _bridge() -> int | str:
    """For the engine: the bridge's address, or why there is none."""
    if (runtime := _loaded_runtime()) is None:
        return "a SYCL queue was given, but this process has no libsycl.so"
    try:
        get = _load(runtime).gammad_sycl_bridge
    except (OSError, ServiceError) as error:
        return f"there is no bridge to this process's SYCL runtime: {error}"
    get.restype = ctypes.c_void_p
    return int(get())


def _runtime_at_hand(prefix: Path | None) -> Path:
    for library in ("torch", "dpctl") if prefix is None else ():
        if importlib.util.find_spec(library):
            importlib.import_module(library)
            if loaded := _loaded_runtime():
                return loaded
    prefixes = _known_prefixes() if prefix is None else [prefix]
    for runtime in filter(None, map(_runtime_in, prefixes)):
        return runtime
    raise ServiceError(
        f"there is no lib/libsycl.so.N in {' or '.join(map(str, prefixes))}; load the "
        "site's oneAPI module, or name a runtime's folder with --runtime"
    )


def _main() -> None:
    parser = argparse.ArgumentParser("python -m gammad.sycl", description=__doc__)
    parser.add_argument("command", choices=["build"])
    parser.add_argument(
        "--runtime",
        type=Path,
        help="a folder with include/sycl and lib/libsycl.so.N; by default that of "
        "PyTorch or dpctl, or else CMPLR_ROOT",
    )
    parser.add_argument(
        "--output",
        type=Path,
        help="the folder to write to, such as libgammad.so's for C and Fortran; by "
        "default the cache in which the package looks",
    )
    arguments = parser.parse_args()
    try:
        runtime = _runtime_at_hand(arguments.runtime)
        bridge = _compile(runtime, arguments.output or _cache_for(runtime))
    except (OSError, ServiceError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")
    print(f"Built {bridge} for {runtime}")


if __name__ == "__main__":
    _main()
