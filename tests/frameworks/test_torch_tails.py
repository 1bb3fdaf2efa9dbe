"""gammad.torch's CDF and quantile, and what install() gives PyTorch's Gamma."""

import gammad.torch
import numpy as np
import pytest
import scipy.stats
import torch
from gammad import special
from gammad.torch import gamma_cdf, gamma_quantile
from references import tail, tail_slopes

POINT = 9000.0, 2.5, 0.5


def leaves(*values):
    return [torch.tensor(v, dtype=torch.float64, requires_grad=True) for v in values]


def as_a_function(x, a, scale):
    return gamma_cdf(x, a, scale=scale, upper=True, log=True)


def by_our_class(x, a, scale):
    return gammad.torch.Gamma(a, 1 / scale, False).cdf(x, upper=True, log=True)


def by_pytorchs_class(x, a, scale):
    return torch.distributions.Gamma(a, 1 / scale, False).cdf(x, upper=True, log=True)


@pytest.fixture(params=[as_a_function, by_our_class, by_pytorchs_class])
def log_tail(request):
    with gammad.torch.install():
        yield request.param


@pytest.mark.parametrize("compiled", [False, True])
def test_a_far_tail_and_its_gradients(log_tail, compiled):
    if compiled:
        log_tail = torch.compile(log_tail, fullgraph=True, backend="aot_eager")
    point = leaves(*POINT)
    p = log_tail(*point)
    found = [p.item(), *map(float, torch.autograd.grad(p, point))]
    expected = [float(tail(*POINT, True, True)), *tail_slopes(POINT, True, True)]
    assert found == pytest.approx(expected, rel=1e-10)


def test_under_vmap_with_and_without_a_gradient(log_tail):
    x, a, scale = (value.detach() for value in leaves([0.5, 9000], *POINT[1:]))
    expected = special.gamma_cdf(x, a, scale=scale, upper=True, log=True)
    assert np.array_equal(torch.vmap(log_tail, (0, None, None))(x, a, scale), expected)
    found = torch.vmap(torch.func.grad(log_tail, 1), (0, None, None))(x, a, scale)
    slopes = [tail_slopes((v, *POINT[1:]), True, True)[1] for v in x.tolist()]
    assert found.tolist() == pytest.approx(slopes, rel=1e-10)


def test_a_quantile_compiles_with_its_gradients():
    def quantile(p, a):
        return gamma_quantile(p, a, rate=2, upper=True, log=True)

    point = leaves(float(tail(*POINT, True, True)), POINT[1])
    x = torch.compile(quantile, fullgraph=True, backend="aot_eager")(*point)
    by_x, by_a, _ = tail_slopes(POINT, True, True)
    found = [x.item(), *map(float, torch.autograd.grad(x, point))]
    assert found == pytest.approx([POINT[0], 1 / by_x, -by_a / by_x], rel=1e-9)


def test_a_with_gives_pytorchs_classes_a_quantile_and_takes_it_back():
    classes, (a, p) = torch.distributions, leaves(2.5, 0.3)
    before = dict(vars(classes.Gamma))
    assert not gammad.torch.is_installed()
    with gammad.torch.install():
        with gammad.torch.install():
            pass
        assert gammad.torch.is_installed()
        for ours, law in [
            (classes.Gamma(a, 1.0), scipy.stats.gamma(2.5)),
            (classes.Chi2(a), scipy.stats.chi2(2.5)),
            (classes.InverseGamma(a, 1.0), scipy.stats.invgamma(2.5)),
        ]:
            assert ours.icdf(p).item() == pytest.approx(law.ppf(0.3), rel=1e-12)
        found = classes.Gamma(a, 1.0).icdf(1e-200, upper=True).item()
        assert found == pytest.approx(scipy.stats.gamma(2.5).isf(1e-200), rel=1e-12)
        classes.Gamma(a, 1.0).cdf(p).backward()
        assert a.grad.item() == pytest.approx(tail_slopes((0.3, 2.5, 1), 0, 0)[1])
    assert not gammad.torch.is_installed() and vars(classes.Gamma) == before


def test_types_and_bad_arguments():
    half, wide = torch.ones(2).half(), torch.tensor(2.0).double()
    assert gamma_cdf(half, wide).dtype == torch.float16
    assert gamma_cdf(1, wide).dtype == torch.float64
    assert (
        gamma_cdf(torch.tensor([1]), 2).dtype == gamma_cdf(1, 2).dtype == torch.float32
    )
    assert gamma_quantile([2, 0.5], [1, -1]).isnan().all()
    with pytest.raises(ValueError, match="not both"):
        gamma_cdf(half, 2, scale=1, rate=1)
    with pytest.raises(ValueError, match="real numbers"):
        gamma_cdf(torch.tensor(1j), 2)
