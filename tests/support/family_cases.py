"""Parameters of each distribution but gamma, with SciPy's form of it, if any."""

import gammad
import numpy as np
from scipy import stats

# The first of each is an ordinary one. Keys are in the order of the table.
CASES = [
    ("exponential", {"scale": 3.0}, stats.expon(scale=3)),
    ("chisquare", {"df": 5.0}, stats.chi2(5)),
    ("inverse_gamma", {"shape": 2.5, "scale": 3.0}, stats.invgamma(2.5, scale=3)),
    ("beta", {"a": 2.5, "b": 0.7}, stats.beta(2.5, 0.7)),
    ("dirichlet", {"alpha": [0.5, 2.0, 1.0]}, stats.beta(0.5, 3)),
    ("standard_t", {"df": 3.0}, stats.t(3)),
    ("f", {"dfnum": 5.0, "dfden": 1.5}, stats.f(5, 1.5)),
    ("normal", {"loc": -2.0, "scale": 3.0}, stats.norm(-2, 3)),
    ("uniform", {"low": -1.0, "high": 2.0}, stats.uniform(-1, 3)),
    ("poisson", {"lam": 30.0}, stats.poisson(30)),
    ("negative_binomial", {"n": 2.5, "p": 0.2}, stats.nbinom(2.5, 0.2)),
    ("noncentral_chisquare", {"df": 0.7, "nonc": 4.0}, stats.ncx2(0.7, 4)),
    ("compound_poisson_gamma", {"lam": 2.0, "shape": 0.5, "scale": 3.0}, None),
    ("truncated_gamma", {"shape": 2.5, "low": 1.0, "high": 30.0, "scale": 3.0}, None),
    ("binomial", {"n": 90.0, "p": 0.7}, stats.binom(90, 0.7)),
    ("multinomial", {"pvals": [0.25, 0.7, 0.05], "n": 120.0}, stats.binom(120, 0.25)),
]
PARAMETERS = {name: parameters for name, parameters, _ in CASES}
NAMES = list(PARAMETERS)
COUNTS = {"poisson", "negative_binomial", "binomial", "multinomial"}
# Those whose samples are rows, and the parameter that is one.
ROWS = {"dirichlet": "alpha", "multinomial": "pvals"}
POSITIVE = set(NAMES) - COUNTS - {"standard_t", "normal", "uniform"}


def draw(source, name, **options):
    return getattr(source, name)(**PARAMETERS[name] | options)


def rng_at(seed, stream=0, offset=0):
    where = f"seed={seed} stream={stream} offset={offset}"
    return gammad.default_rng(position=f"gammad-position/1 algorithm=1 {where} end")


def one_component(name):
    return {"component": 0} if name in ROWS else {}


def as_flags(name):
    texts = {k: ",".join(map(str, np.ravel(v))) for k, v in PARAMETERS[name].items()}
    return {"distribution": name, **texts}
