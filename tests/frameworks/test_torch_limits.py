"""Edge values and narrow dtypes: what PyTorch's own sampler answers, ours does."""

import itertools
import math

import gammad.torch
import pytest
import scipy.special
import torch
import torch.distributions as D
from gammad.torch import Beta, Dirichlet, Gamma, _kernels
from references import averages

INF = math.inf
WIDE = [torch.float64, torch.float32]
NARROW = [torch.bfloat16, torch.float16]


@pytest.fixture(autouse=True)
def restored():
    torch.manual_seed(0)
    yield
    gammad.torch.uninstall()


def edges(dtype):
    limits = torch.finfo(dtype)
    tiny, most = limits.tiny, limits.max
    return [0, tiny * limits.eps, tiny, tiny**0.5, 0.01, 1, 30, most**0.5, most, INF]


def outcome(program, dtype, *parameters):
    """The samples, and their gradients by each parameter. A row is a grid's point."""
    leaves = [p.to(dtype)[:, None].repeat(1, 64).requires_grad_() for p in parameters]
    x = program(*leaves)
    gradients = torch.autograd.grad(x.sum(), leaves, materialize_grads=True)
    return torch.stack([x.detach(), *gradients]).double()


def grid(dtype):
    return torch.tensor([*itertools.product(edges(dtype), repeat=2)], dtype=WIDE[0])


def dirichlet(a, b):
    return D.Dirichlet(torch.stack([a, b, a, b], -1)).rsample()[..., 0]


PROGRAMS = {
    "Gamma": lambda a, b: D.Gamma(a, b).rsample(),
    "Beta": lambda a, b: D.Beta(a, b).rsample(),
    "Dirichlet": dirichlet,
    "Chi2": lambda a, b: D.Chi2(a).rsample(),
    "InverseGamma": lambda a, b: D.InverseGamma(a, b).rsample(),
    "the operator": lambda a, b: torch._standard_gamma(a),
}


@pytest.mark.parametrize("dtype", WIDE + NARROW, ids=str)
@pytest.mark.parametrize("name", PROGRAMS)
def test_ours_answers_wherever_pytorchs_does(name, dtype, monkeypatch):
    monkeypatch.setattr(D.Distribution, "_validate_args", False)
    points = grid(dtype)
    # On the CPU, PyTorch has no sampler for the narrow types.
    theirs = outcome(PROGRAMS[name], dtype if dtype in WIDE else WIDE[1], *points.T)
    gammad.torch.install()
    ours = outcome(PROGRAMS[name], dtype, *points.T)
    answered = ~theirs[0].isnan().any(-1)
    assert points[answered & ours[0].isnan().any(-1)].tolist() == []
    # Near the top of the range, it is chance that decides whether one overflows. And
    # PyTorch's samples of a tiny shape are all its floor, whose gradient is no guide.
    sound = (theirs.abs() < torch.finfo(dtype).max ** 0.5).all(-1).all(0)
    if name == "InverseGamma" or dtype == torch.float16:
        sound &= points[:, 0] >= 1
    if name == "InverseGamma":
        sound &= (theirs[0] > torch.finfo(dtype).max ** -0.5).all(-1)
    assert sound.sum() >= 4
    assert points[sound & ~ours.isfinite().all(-1).all(0)].tolist() == []


@pytest.mark.parametrize("dtype", WIDE + NARROW, ids=str)
def test_the_cdf_is_pytorchs_over_the_grid(dtype):
    values = torch.tensor([0, 0.01, 1, 30, INF], dtype=dtype)
    rates = torch.tensor(edges(dtype), dtype=dtype)
    x, a, rate = torch.meshgrid(values, values, rates, indexing="ij")
    theirs = D.Gamma(a.double(), rate.double(), False).cdf(x.double())
    # At the very ends of f64, rounding decides whether the product leaves it.
    z = x.double() * rate.double()
    known = ~(theirs.isnan() | z.isnan()) & (z.log().abs().nan_to_num(posinf=0) < 690)
    ours = Gamma(a, rate, False).cdf(x)
    torch.testing.assert_close(ours[known], theirs[known].to(dtype))


@pytest.mark.parametrize("dtype", WIDE + NARROW, ids=str)
def test_the_limits_are_exact(dtype):
    a = torch.tensor([2, 0, 0, INF, 2, INF, -1, -1, 2], dtype=dtype, requires_grad=True)
    rate = torch.tensor([INF, 2, 0, 4, 0, INF, INF, 0, -INF], dtype=dtype)
    limits = torch.tensor([0, 0, 0, INF, INF] + [math.nan] * 4, dtype=dtype)
    exact = {"rtol": 0, "atol": 0, "equal_nan": True}
    made = Gamma(a, rate, False, clamp=False)
    torch.testing.assert_close(made.sample(), limits, **exact)
    torch.testing.assert_close(made.sample(log=True), limits.log(), **exact)
    slopes = torch.func.grad(
        lambda a: Gamma(a, rate, False, clamp=False).rsample().sum()
    )
    assert slopes(a)[:5].tolist() == [0, 0, 0, 0.25, INF]
    floors = Gamma(a, rate, False).sample()[:3]
    assert ((floors > 0) & (floors <= torch.finfo(dtype).tiny)).all()

    rows = torch.tensor([[INF, 2], [INF, INF], [0, 2], [-1, INF]], dtype=dtype)
    shares = torch.tensor([1, 0.5, 0, math.nan], dtype=dtype)
    found = Dirichlet(rows, False, clamp=False).sample()[:, 0]
    torch.testing.assert_close(found, shares, **exact)
    zero = torch.zeros((), dtype=dtype)
    assert averages(Beta(zero, zero, False, clamp=False).sample([5000]).float(), 0.5)


def test_a_rate_whose_reciprocal_overflows():
    a = torch.full([20_000], 0.001, dtype=torch.float64, requires_grad=True)

    def draw(rate, log):
        torch.manual_seed(1)
        x = Gamma(a, rate, clamp=False).rsample(log=log)
        return x.detach(), torch.autograd.grad(x.sum(), a)[0]

    (logs, by_log), (low, by_low) = draw(1.0, True), draw(2.0**-1030, True)
    torch.testing.assert_close((low, by_low), (logs + 1030 * math.log(2), by_log))
    (x, slopes), inside = draw(2.0**-1030, False), low.abs() < 650
    assert inside.sum() > 5000
    expected = low.exp()[inside], (low.exp() * by_log)[inside]
    torch.testing.assert_close((x[inside], slopes[inside]), expected, rtol=1e-9, atol=0)


def test_a_negative_binomial_whose_rate_is_infinite():
    gammad.torch.install()
    assert D.NegativeBinomial(3.0, logits=-89.0).sample([9]).tolist() == [0] * 9
    assert D.Gamma(2.0, INF).sample() == torch.finfo(torch.float32).tiny


@pytest.mark.parametrize("dtype", WIDE + NARROW, ids=str)
def test_providing_for_limits_as_a_gpu_does_changes_no_other_sample(dtype, monkeypatch):
    a = torch.tensor([[0.001], [0.5], [40]], dtype=dtype, requires_grad=True)
    rate = torch.tensor([0.01, 3], dtype=dtype)

    def everything():
        torch.manual_seed(1)
        results = [Gamma(a, rate).cdf(rate)]
        for made, log in itertools.product(
            [Gamma(a, rate), Dirichlet(a.expand(3, 4)), Beta(a, rate)], [False, True]
        ):
            x = made.rsample([50], log=log)
            results += [
                x,
                torch.autograd.grad(x[..., 0].sum(), a, retain_graph=True)[0],
            ]
        return results

    expected = everything()
    monkeypatch.setattr(_kernels, "try_on_cpu", lambda *_, **__: None)
    torch.testing.assert_close(everything(), expected, rtol=0, atol=0, equal_nan=True)


def test_wide_f16_rows_add_up_to_1():
    alpha = torch.tensor(0.1, dtype=torch.float16).expand(32_000)
    for x in Dirichlet(alpha).sample([4]), Dirichlet(alpha.clone()).sample([4]):
        assert x.min() > 0 and (x.double().sum(-1) - 1).abs().max() <= 2**-10


def mirrored_beta(a, b, clamp):
    return Beta(b, a, clamp=clamp)


def test_the_mean_gradient_of_a_sparse_f16_gamma():
    a = torch.full([2_000_000], 0.001, dtype=torch.float16, requires_grad=True)
    x = Gamma(a, 1.0).rsample()
    assert x.min() > 0 and averages(torch.autograd.grad(x.sum(), a)[0], 1)


@pytest.mark.parametrize("dtype", WIDE + NARROW, ids=str)
@pytest.mark.parametrize("family", [Gamma, Beta, mirrored_beta])
def test_the_clamp_moves_no_mean_or_gradient_beyond_rounding(dtype, family):
    limits = torch.finfo(dtype)
    values = torch.tensor([limits.tiny, 1e-4, 1e-3, 0.01, 0.1, 0.5], dtype=dtype)
    a = values[:, None].repeat(1, 20_000).requires_grad_()

    def draw(clamp):
        torch.manual_seed(1)
        x = family(a, 2.0, clamp=clamp).rsample()
        return x.detach().double(), torch.autograd.grad(x.sum(), a)[0].double()

    (x, slopes), (exact, exact_slopes) = draw(True), draw(False)
    # The mean is about a / 2, and no number above 0 is less than `step`.
    step = limits.tiny * (limits.eps if dtype == torch.float16 else 1)
    step = limits.eps / 2 if family is mirrored_beta else step
    assert ((x - exact).mean(-1).abs() <= values * limits.eps + step * 1.001).all()
    assert (slopes - exact_slopes).mean(-1).abs().max() <= limits.eps


def test_f16_keeps_the_gradient_of_a_log_where_the_floor_can_stay():
    a = torch.full([200_000], 0.6, dtype=torch.float16, requires_grad=True)
    (slopes,) = torch.autograd.grad(Gamma(a, 1.0).rsample().log().sum(), a)
    assert averages(slopes, scipy.special.polygamma(1, a[0].item()))
