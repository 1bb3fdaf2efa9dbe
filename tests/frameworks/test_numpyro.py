"""NumPyro under gammad.jax.install(), against closed forms."""

import gammad.jax
import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
import scipy.stats
from numpyro.distributions.constraints import positive
from numpyro.infer import MCMC, NUTS, SVI, HMCGibbs, Predictive, Trace_ELBO
from references import averages, follows

COUNTS = np.array([3, 7, 4, 6, 5, 2, 8, 5])


@pytest.fixture(autouse=True, scope="module")
def installed():
    with gammad.jax.install():
        yield


@pytest.fixture
def key():
    return jax.random.key(0)


@pytest.mark.parametrize(
    "distribution",
    [
        lambda: dist.Gamma(2.5, 3.0),
        lambda: dist.InverseGamma(2.5, 3.0),
        lambda: dist.Chi2(2.5),
        lambda: dist.Beta(2.5, 3.0),
        lambda: dist.Dirichlet(jnp.ones(3)),
        lambda: dist.StudentT(2.5),
        lambda: dist.Poisson(2.5),
        lambda: dist.GammaPoisson(2.5, 3.0),
        lambda: dist.LKJCholesky(3),
    ],
)
def test_its_distributions_reach_the_engine(key, distribution):
    program = str(jax.make_jaxpr(distribution().sample)(key))
    assert "gammad" in program
    assert "random_gamma" not in program and "random_poisson" not in program


def counts_model(counts=None):
    rate = numpyro.sample("rate", dist.Gamma(2.0, 0.5))
    with numpyro.plate("days", len(COUNTS)):
        numpyro.sample("counts", dist.Poisson(rate), obs=counts)


def fit(key, model, guide, *data):
    steps = numpyro.optim.Adam(lambda step: 0.1 / (1 + step / 200))
    svi = SVI(model, guide, steps, Trace_ELBO(num_particles=200))
    return svi.run(key, 4000, *data, progress_bar=False).params


def test_svi_finds_a_conjugate_gamma_posterior(key):
    def guide(_):
        shape = numpyro.param("shape", 5.0, constraint=positive)
        mean = numpyro.param("mean", 1.0, constraint=positive)
        numpyro.sample("rate", dist.Gamma(shape, shape / mean))

    found = fit(key, counts_model, guide, COUNTS)
    shape, rate = 2 + COUNTS.sum(), 0.5 + len(COUNTS)
    assert found["shape"] == pytest.approx(shape, rel=0.05)
    assert found["mean"] == pytest.approx(shape / rate, rel=0.01)


def test_svi_finds_a_conjugate_dirichlet_posterior(key):
    seen = np.array([1, 4, 9])

    def model():
        shares = numpyro.sample("shares", dist.Dirichlet(jnp.full(3, 0.5)))
        numpyro.sample("seen", dist.Multinomial(14, shares), obs=seen)

    def guide():
        alpha = numpyro.param("alpha", jnp.ones(3), constraint=positive)
        numpyro.sample("shares", dist.Dirichlet(alpha))

    np.testing.assert_allclose(fit(key, model, guide)["alpha"], seen + 0.5, rtol=0.05)


def test_predictive_gives_the_prior_and_its_negative_binomial(key):
    drawn = Predictive(counts_model, num_samples=50_000, parallel=True)(key)
    assert follows(drawn["rate"], scipy.stats.gamma(2, scale=2))
    is_each = np.asarray(drawn["counts"])[:, :1] == np.arange(6)
    assert averages(is_each, scipy.stats.nbinom(2, 1 / 3).pmf(np.arange(6)))


def test_a_gibbs_step_beside_nuts_finds_a_normal_gamma_posterior(key):
    y = COUNTS.astype(float)

    def model():
        precision = numpyro.sample("precision", dist.Gamma(3.0, 2.0))
        mean = numpyro.sample("mean", dist.Normal(0, precision**-0.5))
        numpyro.sample("y", dist.Normal(mean, precision**-0.5), obs=y)

    def step(rng_key, gibbs_sites, hmc_sites):
        squares = ((y - hmc_sites["mean"]) ** 2).sum() + hmc_sites["mean"] ** 2
        given = dist.Gamma(3 + (len(y) + 1) / 2, 2 + squares / 2)
        return {"precision": given.sample(rng_key)}

    kernel = HMCGibbs(NUTS(model), step, ["precision"])
    chain = MCMC(
        kernel, num_warmup=500, num_samples=40_000, thinning=10, progress_bar=False
    )
    chain.run(key)
    n, found = len(y), chain.get_samples()
    shape, rate = 3 + n / 2, 2 + ((y**2).sum() - y.sum() ** 2 / (n + 1)) / 2
    assert follows(found["precision"], scipy.stats.gamma(shape, scale=1 / rate))
    spread = (rate / shape / (n + 1)) ** 0.5
    assert follows(found["mean"], scipy.stats.t(2 * shape, y.sum() / (n + 1), spread))


def test_a_censored_likelihood_has_scipys_maximum(key):
    times = np.array([0.4, 0.9, 1.1, 1.6, 1.8, 2.3, 2.9])

    def model():
        shape = numpyro.param("shape", 1.0, constraint=positive)
        rate = numpyro.param("rate", 1.0, constraint=positive)
        numpyro.sample("times", dist.Gamma(shape, rate), obs=times)
        alive = gammad.jax.gamma_cdf(3.0, shape, rate=rate, upper=True, log=True)
        numpyro.factor("alive", 3 * alive)

    svi = SVI(model, lambda: None, numpyro.optim.Adam(0.02), Trace_ELBO())
    found = svi.run(key, 2000, progress_bar=False).params
    data = scipy.stats.CensoredData(times, right=[3.0] * 3)
    shape, _, scale = scipy.stats.gamma.fit(data, floc=0)
    assert [found["shape"], found["rate"]] == pytest.approx([shape, 1 / scale], 2e-3)
