"""Pyro, with our classes and under install()."""

import gammad.torch
import pyro
import pytest
import scipy.stats
import torch
from references import follows

pytestmark = pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")

PRIOR_SHAPE, PRIOR_RATE, EXPOSURE = 0.1, 1.0, 3.0
COUNTS = torch.tensor([0.0, 0, 0, 1, 2, 9])


@pytest.fixture(autouse=True)
def restored():
    pyro.clear_param_store()
    pyro.set_rng_seed(0)
    yield
    gammad.torch.uninstall()


@pytest.mark.parametrize(
    "way, loss",
    [
        ("theirs", "Trace_ELBO"),
        ("installed", "Trace_ELBO"),
        ("installed", "JitTrace_ELBO"),
        ("ours", "JitTrace_ELBO"),
    ],
)
def test_a_fit_with_sparse_priors_finds_the_conjugate_posterior(way, loss):
    Gamma = gammad.torch.Gamma if way == "ours" else pyro.distributions.Gamma
    if way == "installed":
        gammad.torch.install()
    positive = torch.distributions.constraints.positive

    def model():
        with pyro.plate("sources", len(COUNTS)):
            rates = pyro.sample("rates", Gamma(PRIOR_SHAPE, PRIOR_RATE))
            pyro.sample("n", pyro.distributions.Poisson(rates * EXPOSURE), obs=COUNTS)

    def guide():
        shape = pyro.param("shape", torch.ones_like(COUNTS), positive)
        mean = pyro.param("mean", torch.ones_like(COUNTS), positive)
        with pyro.plate("sources", len(COUNTS)):
            pyro.sample("rates", Gamma(shape, shape / mean))

    elbo = getattr(pyro.infer, loss)(
        num_particles=2000, vectorize_particles=True, max_plate_nesting=1
    )
    steps = 400
    optimizer = pyro.optim.ClippedAdam(
        {"lr": 0.15, "lrd": 0.02 ** (1 / steps), "betas": (0.8, 0.9)}
    )
    svi = pyro.infer.SVI(model, guide, optimizer, elbo)
    assert torch.tensor([svi.step() for _ in range(steps)]).isfinite().all()
    shape, mean = pyro.param("shape").detach(), pyro.param("mean").detach()
    posterior = PRIOR_SHAPE + COUNTS
    torch.testing.assert_close(shape, posterior, rtol=0.05, atol=0)
    torch.testing.assert_close(
        mean, posterior / (PRIOR_RATE + EXPOSURE), rtol=0.05, atol=0
    )


def test_plates_broadcast_our_classes():
    ours = gammad.torch
    with pyro.plate("plate", 20_000):
        gammas = pyro.sample("a", ours.Gamma(torch.full([2], 0.7), 1.0).to_event(1))
        betas = pyro.sample("b", ours.Beta(0.7, 2.0).mask(True))
        rows = pyro.sample("c", ours.Dirichlet(torch.tensor([0.7, 1, 1])))
        zeros = pyro.sample("d", ours.Gamma(0.001, 1.0, clamp=False))
    assert gammas.shape == (20_000, 2) and follows(gammas, scipy.stats.gamma(0.7))
    assert betas.shape == (20_000,) and follows(betas, scipy.stats.beta(0.7, 2))
    assert rows.shape == (20_000, 3) and follows(rows[:, 0], scipy.stats.beta(0.7, 2))
    assert zeros.min() == 0


def test_install_reaches_pyros_classes():
    gammad.torch.install()
    for name, parameters in ("Gamma", [0.7, 2.0]), ("Beta", [0.7, 2.0]):
        torch.manual_seed(1)
        x = pyro.sample("x", getattr(pyro.distributions, name)(*parameters).expand([9]))
        torch.manual_seed(1)
        assert torch.equal(x, getattr(gammad.torch, name)(*parameters).sample([9]))
