"""Crosses every function with every language, form of argument and size.

It times whole calls on one thread beside a peer's, and ends with the ten worst ratios
of gammad's speed over the peer's. Run it with build/python on PYTHONPATH. It says which
languages it leaves out for lack of a package or a compiler.
"""

import argparse
import importlib
import re

import gammad
from cross_case import Case, measure

LANGUAGES = "numpy", "scipy", "compiled", "torch", "jax"
SIZES = [1, 10, 100, 10**3, 10**5, 10**7]


def line(case: Case, ours: float, theirs: float) -> str:
    return (
        f"{theirs / ours:7.2f}  {case.name:64} {ours * 1e6:12.3f} us, "
        f"{case.peer} {theirs * 1e6:.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/bench/cross", description=__doc__)
    parser.add_argument("--languages", nargs="+", choices=LANGUAGES, default=LANGUAGES)
    parser.add_argument("--sizes", nargs="+", type=float, default=SIZES)
    parser.add_argument("--only", default="", help="a pattern for the cases' names")
    parser.add_argument("--rounds", type=int, default=5, help="the best one counts")
    options = parser.parse_args()
    gammad.set_num_threads(1)
    found = []
    for language in options.languages:
        try:
            module = importlib.import_module(f"cross_{language}")
        except ModuleNotFoundError as error:
            if (error.name or "").startswith(("gammad", "cross_")):
                raise
            print(f"The cases of {language} are left out, for lack of {error.name}.")
            continue
        for case in module.cases([int(size) for size in options.sizes]):
            if re.search(options.only, case.name):
                ours, theirs = measure(case, options.rounds)
                found.append((theirs / ours, line(case, ours, theirs)))
                print(found[-1][1], flush=True)
    slower = sum(ratio < 1 for ratio, _ in found)
    print(f"\nOf {len(found)} cases, {slower} are slower than their peers. The worst:")
    print(*(text for _, text in sorted(found)[:10]), sep="\n")


if __name__ == "__main__":
    main()
