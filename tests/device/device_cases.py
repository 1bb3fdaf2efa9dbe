"""device_cases.py PROGRAM: checks that a program of samples.h has the right bits."""

import subprocess
import sys
from typing import Any

import gammad
import numpy as np

EACH = 50_000
SHAPES = 0.001, 0.3, 0.999, 1, 2.3335, 300, 1e-310, 2
SCALES = 1, 1e-300, 7, 1, 0.1, 1, 1, 1e-312
GAMMAS = 2 * len(SHAPES) * EACH + 4
COUNT = GAMMAS + 25 * 1000


def other_numbers(size: int = 1000) -> Any:
    def s() -> gammad.Generator:
        return gammad.default_rng(5, stream=6)

    x, alpha, special = (
        (np.arange(size) + 0.5) / 1024,
        [0.001, 2, 0, 0.5],
        gammad.special,
    )
    return np.concatenate(
        [
            s().exponential(scale=3, size=size),
            s().chisquare(0.7, size, log=True),
            s().inverse_gamma(2.5, scale=3, size=size),
            s().beta(0.001, 0.002, size),
            s().beta(2.5, x, log=True),
            s().standard_t(3, size),
            s().f(5, 1.5, size),
            s().normal(-2, scale=3, size=size),
            s().uniform(-1, 2, size),
            s().poisson(64 * x),
            s().negative_binomial(2.5, x),
            s().noncentral_chisquare(0.7, 64 * x),
            s().compound_poisson_gamma(2, 0.5, scale=3, size=size),
            s().truncated_gamma(64 * x, low=1, high=30, scale=3),
            s().dirichlet(alpha, size, component=3),
            s().dirichlet(alpha, size, component=0, log=True),
            special.gamma_cdf(64 * x, 20, scale=2, upper=True, log=True),
            special.gamma_quantile(x, 0.3, scale=2),
            special.gamma_shape_gradient(64 * x, 2.5),
            special.dirichlet_gradient(-x, 0.5, 2.5),
            np.full(size, -1.0),
            s().binomial(np.arange(size), x),
            s().multinomial(np.arange(size), [0.25, 0, 0.7, 0.05], component=2),
            np.full(size, -1.0),
            np.full(size, np.nan),
        ]
    )


def wrong_samples(*command: Any, env: dict[str, str] | None = None) -> tuple[int, bool]:
    """How many of its samples differ, and whether its self-test passed."""
    printed = subprocess.run(
        command, env=env, stdout=subprocess.PIPE, check=True
    ).stdout
    made, others = np.split(np.frombuffer(printed), [GAMMAS])
    start = f"seed={0xFEDCBA9876543210} stream=77 offset={2**32 - 1000}"
    rng = gammad.default_rng(position=f"gammad-position/1 algorithm=1 {start} end")
    expected = np.concatenate(
        [
            rng.gamma(shape, scale=scale, size=EACH, log=log)
            for shape, scale in zip(SHAPES, SCALES, strict=True)
            for log in (False, True)
        ]
    )
    differ = made[:-4].view("u8") != expected.view("u8")
    also = others.view("u8") != other_numbers().view("u8")
    return int(differ.sum() + also.sum() + (~np.isnan(made[-4:-1])).sum()), bool(
        made[-1] == 1
    )


if __name__ == "__main__":
    wrong, passed = wrong_samples(*sys.argv[1:])
    print(f"{wrong} wrong samples; the self-test {'passed' if passed else 'FAILED'}")
    sys.exit(wrong != 0 or not passed)
