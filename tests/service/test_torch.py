"""gammad.torch on Debian's PyTorch, the oldest that it supports.

tests/frameworks has the tests for newer ones.
"""

import gammad
import mpmath
import numpy as np
import pytest
import torch
from gammad.torch import Beta, Dirichlet, Gamma, install, uninstall


@pytest.fixture(scope="module")
def client(daemon):
    return gammad.connect(daemon.address)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("shapes", [0.75, [[0.5, 3], [1, 40]]])
def test_it_follows_manual_seed_and_rounds_as_pytorch_does(client, dtype, shapes):
    def draw(to, seed=1):
        torch.manual_seed(seed)
        gamma = Gamma(
            torch.tensor(shapes, dtype=to),
            torch.tensor(3, dtype=to),
            client=client,
            clamp=False,
        )
        return gamma.sample([70_000]), gamma.sample([70_000])

    (x, following), (wide, _) = draw(dtype), draw(torch.float64)
    assert x.dtype == dtype and x.shape == (70_000, *np.shape(shapes))
    assert torch.equal(x, wide.float().to(dtype))
    assert not torch.equal(x, following) and not torch.equal(x, draw(dtype, 2)[0])
    errors = (wide.mean(0) * 3 - torch.tensor(shapes)) / (
        torch.tensor(shapes) / 7e4
    ).sqrt()
    assert errors.abs().max() < 5


@pytest.mark.parametrize("method", ["sample", "rsample"])
def test_a_generator_takes_the_place_of_the_global_one(client, method):
    draw = getattr(Gamma(2.0, 3.0, client=client), method)
    torch.manual_seed(7)
    expected = draw([9]), draw([9], generator=None)
    untouched = torch.get_rng_state()
    generator = torch.Generator().manual_seed(7)
    for x in expected:
        assert torch.equal(draw([9], generator=generator), x)
    assert torch.equal(torch.get_rng_state(), untouched)
    assert not torch.equal(*expected)


def test_it_is_a_torch_gamma_and_needs_no_daemon(monkeypatch, tmp_path):
    monkeypatch.setenv("GAMMAD_SERVER", f"unix:{tmp_path}/none")
    gamma, theirs = Gamma(2.0, 3.0).expand([4]), torch.distributions.Gamma(2.0, 3.0)
    x = gamma.sample([50_000])
    assert x.shape == (50_000, 4) and torch.equal(gamma.log_prob(x), theirs.log_prob(x))
    assert gamma.sample([0]).shape == (0, 4) and Gamma(2.0, 3.0).sample().shape == ()


def test_rsample_has_the_implicit_gradients(client):
    a = torch.tensor([0.3, 2.5, 30], dtype=torch.float64, requires_grad=True)
    b = torch.tensor([2.0, 0.5, 7], dtype=torch.float64, requires_grad=True)
    torch.manual_seed(0)
    x = Gamma(a, b, client=client).rsample()
    x.sum().backward()
    assert torch.allclose(b.grad, -x / b)
    for shape, rate, value, gradient in zip(
        *(t.tolist() for t in (a, b, x, a.grad)), strict=True
    ):
        z = value * rate
        by_shape = mpmath.diff(
            lambda s, z=z: mpmath.gammainc(s, 0, z, regularized=True), shape
        )
        density = z ** (shape - 1) * mpmath.exp(-z) / mpmath.gamma(shape)
        assert gradient == pytest.approx(float(-by_shape / density / rate), rel=1e-10)


def test_the_rate_has_second_derivatives_and_samples_can_be_changed(client):
    b = torch.tensor(2.0, dtype=torch.float64, requires_grad=True)
    x = Gamma(torch.tensor(3.0, dtype=b.dtype), b, client=client).rsample()
    (first,) = torch.autograd.grad(x.clamp_(min=1e-300) ** 2, b, create_graph=True)
    assert torch.allclose(torch.autograd.grad(first, b)[0], 6 * x**2 / b**2)


def test_samples_of_zero_have_finite_gradients(client):
    a = torch.full([1000], 0.001, requires_grad=True)
    x = Gamma(a, 1.0, client=client, clamp=False).rsample()
    x.sum().backward()
    assert (x == 0).any() and a.grad.isfinite().all()


@pytest.mark.parametrize("shapes", [0.01, [0.01, 3]])
def test_a_seed_gives_the_released_samples_but_for_the_clamp(client, shapes):
    """Commit 905af44 took this number for its seed, and asked a client."""
    torch.manual_seed(1)
    seed = int(torch.randint(2**53, ()))
    a = torch.tensor(shapes)
    released = client.gamma(a, rate=3, size=(9000, *a.shape), seed=seed, dtype="f32")
    assert released.min() == 0
    for source in client, None:
        for clamp, floor in (False, 0), (True, np.finfo("float32").tiny):
            torch.manual_seed(1)
            x = Gamma(a, 3.0, client=source, clamp=clamp).sample([9000])
            assert np.array_equal(x, released.clip(floor))


def test_install_and_the_new_classes():
    def outcome(make):
        torch.manual_seed(1)
        a = torch.tensor([0.5, 3], requires_grad=True)
        x = make(a).rsample([4])
        return x.tolist(), torch.autograd.grad(x[:, 0].sum(), a)[0].tolist()

    theirs = torch.distributions
    pairs = [
        (lambda a: theirs.Chi2(2 * a), lambda a: Gamma(a, 0.5)),
        (lambda a: theirs.Beta(a, 2.0), lambda a: Beta(a, 2.0)),
        (theirs.Dirichlet, Dirichlet),
    ]
    for own, ours in pairs:
        before = outcome(own)
        install()
        try:
            assert outcome(own) == outcome(ours) != before
        finally:
            uninstall()
        assert outcome(own) == before
    gamma = Gamma(torch.tensor(1.0), 2.0)
    assert gamma.cdf(torch.tensor(1.0)).item() == pytest.approx(-np.expm1(-2))
    assert gamma.icdf(0.5).item() == pytest.approx(np.log(2) / 2)


def test_cpu_tensors_are_parameters(client):
    tensor = torch.tensor(
        [[1, 2.5], [3, 0.5]], dtype=torch.bfloat16, requires_grad=True
    )
    assert np.array_equal(
        client.gamma(tensor.T, seed=1), client.gamma([[1, 3], [2.5, 0.5]], seed=1)
    )
    assert client.moments(torch.tensor(2.0), size=9, seed=1) == client.moments(
        2, size=9, seed=1
    )
