"""The operators, their gradients against mpmath, and what our classes add."""

import gammad
import mpmath
import numpy as np
import pytest
import references
import scipy.special
import scipy.stats
import torch
from gammad.torch import Beta, Dirichlet, Gamma
from references import averages, follows
from torch.fx.experimental.proxy_tensor import make_fx

OPERATORS = torch.ops.gammad


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def leaf(values, dtype=torch.float64):
    return torch.tensor(values, dtype=dtype, requires_grad=True)


def cases():
    a, rate, seed = leaf([[0.5, 3, 40]]), leaf([[2.0], [0.1]]), torch.tensor(7)
    return {
        "gamma": (a, rate, seed, False, True),
        "dirichlet": (leaf([[0.5, 3], [1, 2]], torch.float32), seed, False, True),
        "gamma_cdf": (leaf([0.2, 3, 300]), a, rate),
        "gamma_quantile": (leaf([0.2, 0.5, 0.999]), a, rate),
        "tail": (leaf([0.2, 3, 300]), a, rate, torch.ones(()), True),
        "tail_quantile": (leaf([0.2, 0.5, 0.999]), a, rate, torch.ones(()), False),
        "gamma_shape_gradient": (torch.ones(3), a.detach(), rate.detach(), True),
    }


@pytest.mark.parametrize("name", cases())
def test_opcheck(name):
    results = torch.library.opcheck(getattr(OPERATORS, name).default, cases()[name])
    assert set(results.values()) == {"SUCCESS"}


@pytest.mark.parametrize("name", cases())
def test_vmap_with_one_seed_equals_a_loop(name):
    operator, (first, *rest) = getattr(OPERATORS, name), cases()[name]
    members = [first, first / 2, first / 3]
    batched = torch.vmap(lambda x: operator(x, *rest), -1)(torch.stack(members, -1))
    assert torch.equal(batched, torch.stack([operator(x, *rest) for x in members]))


@pytest.mark.parametrize("family", [lambda a: Gamma(a, 2.0, False), Dirichlet])
def test_nested_vmaps_with_the_same_randomness_equal_loops_in_one_call(
    family, monkeypatch
):
    monkeypatch.setattr(torch.distributions.Distribution, "_validate_args", False)
    a = torch.rand(3, 4, 700, 2, dtype=torch.float64, requires_grad=True)

    def draw(a):
        return family(a).rsample()

    def outcome(function):
        torch.manual_seed(1)
        x = function(a)
        return x, torch.autograd.grad(x[..., 0].sum(), a)[0]

    def looped(function, axis):
        def each(member):
            torch.manual_seed(1)
            return function(member)

        return lambda a: torch.stack([*map(each, a.unbind(axis))], axis)

    same, different = ({"randomness": word} for word in ("same", "different"))
    for mapped, loop in [
        (torch.vmap(torch.vmap(draw, **same), **same), looped(looped(draw, 0), 0)),
        (torch.vmap(torch.vmap(draw, **different), **same), looped(draw, 0)),
        (torch.vmap(torch.vmap(draw, **same), **different), looped(draw, 1)),
    ]:
        (x, slopes), (expected, expected_slopes) = outcome(mapped), outcome(loop)
        assert torch.equal(x, expected)
        torch.testing.assert_close(slopes, expected_slopes)
        graph = make_fx(mapped)(a.detach()).graph
        assert sum("gammad" in str(node.target) for node in graph.nodes) == 1


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("clamp", [False, True])
@pytest.mark.parametrize("dtype", [torch.float64, torch.float32], ids=str)
def test_a_plain_call_gives_what_the_operators_give(dtype, clamp, log):
    """Any mode, even one that does nothing, makes a call take the operators."""
    a = torch.logspace(-4, 4, 60, dtype=dtype).view(3, 20).T.requires_grad_()
    rate = leaf([1e-3, 1, 50], dtype)
    weights = torch.randn(40, 20, 3, dtype=dtype)

    def outcome(make, *leaves):
        torch.manual_seed(1)
        x = make(*(t.expand(40, 20, 3) for t in leaves), clamp=clamp).rsample(log=log)
        return type(x.grad_fn).__name__, x, *torch.autograd.grad(x, leaves, weights)

    for case, tolerance in ((Gamma, a, rate), 0), ((Dirichlet, a), 100):
        node, x, *slopes = outcome(*case)
        with torch.overrides.BaseTorchFunctionMode():
            other_node, expected, *expected_slopes = outcome(*case)
        assert node != other_node and torch.equal(x, expected)
        rtol = tolerance * torch.finfo(dtype).eps ** 0.9
        torch.testing.assert_close(slopes, expected_slopes, rtol=rtol, atol=0)


def test_a_long_plain_gradient_is_the_operators_on_any_threads():
    a, threads = leaf(np.geomspace(0.1, 50, 7)), torch.get_num_threads()

    def outcome(distribution):
        torch.manual_seed(1)
        x = distribution.rsample([9000])
        return torch.autograd.grad(x.square().sum(), a)[0]

    for made in Gamma(a, 2.0), Dirichlet(a):
        with torch.overrides.BaseTorchFunctionMode():
            expected = outcome(made)
        torch.set_num_threads(2)
        found = outcome(made)
        torch.set_num_threads(threads)
        torch.testing.assert_close(found, expected, rtol=1e-11, atol=0)


def test_a_plain_gradient_of_a_lazy_zero_or_beside_a_whole_rate():
    a = leaf([0.5, 2, 30])
    for made in Gamma(a, 2.0), Dirichlet(a):
        assert not torch.autograd.grad(made.rsample().sgn().sum(), a)[0].any()

    def slopes(rate):
        torch.manual_seed(1)
        return torch.autograd.grad(Gamma(a, rate).rsample().sum(), a)[0]

    assert torch.equal(slopes(torch.tensor(2, dtype=torch.int32)), slopes(2.0))


def test_a_batch_of_gradients_for_a_plain_call():
    a = leaf([0.5, 2, 30])
    for x in Gamma(a, 2.0).rsample(), Dirichlet(a).rsample():
        rows = [torch.autograd.grad(one, a, retain_graph=True)[0] for one in x]
        eye = torch.eye(3, dtype=a.dtype)
        (together,) = torch.autograd.grad(x, a, eye, is_grads_batched=True)
        torch.testing.assert_close(together, torch.stack(rows))


@pytest.mark.parametrize("log", [False, True])
def test_gammas_gradients_are_exact(log):
    a = leaf([0.001, 0.05, 0.3, 1, 2.5, 30, 2000] * 2)
    rate = leaf([2.0] * 7 + [1e-3] * 7)
    drawn = Gamma(a, rate, clamp=False).rsample(log=log)
    drawn.sum().backward()
    rows = zip(*(t.tolist() for t in (drawn, a, rate, a.grad, rate.grad)), strict=True)
    for value, shape, b, by_shape, by_rate in rows:
        x = mpmath.exp(value) if log else value
        factor = 1 / x if log else 1
        expected = references.slope(x, shape, b) * factor if x else 0
        assert by_shape == pytest.approx(float(expected), rel=1e-11, abs=1e-305)
        assert by_rate == pytest.approx(float(-x / b * factor), rel=1e-14, abs=1e-305)


def test_a_clamped_sample_has_the_gradient_of_the_value_that_it_is_given():
    a = torch.full([1000], 0.001, requires_grad=True)
    x, tiny = Gamma(a, 3.0).rsample(), torch.finfo(torch.float32).tiny
    x.sum().backward()
    assert x.min() == tiny and (x == tiny).sum() > 800
    expected = float(references.slope(tiny, a[0].item(), 3))
    assert a.grad[x == tiny].numpy() == pytest.approx(expected, rel=1e-6, abs=0)


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.bfloat16])
def test_clamp_false_gives_the_zeros_and_changes_nothing_else(dtype):
    limits, a = torch.finfo(dtype), torch.full([5000, 2], 0.001, dtype=dtype)
    for make, most in [
        (lambda **k: Gamma(a, 1.0, **k), None),
        (lambda **k: Beta(a, a, **k), 1 - limits.eps / 2),
        (lambda **k: Dirichlet(a, **k), 1 - limits.eps / 2),
    ]:
        with torch.random.fork_rng(devices=[]):
            exact = make(clamp=False).expand(make().batch_shape).sample()
        assert exact.min() == 0
        assert torch.equal(make().sample(), exact.clamp(limits.tiny, most))


def test_beta_and_dirichlet_are_formed_before_any_floor():
    for x in (
        Beta(0.001, 0.001).sample([20_000]),
        Dirichlet(torch.tensor([0.001, 0.001])).sample([20_000])[:, 0],
    ):
        # Gammas that were clamped first would give a half for most of these.
        assert ((x > 0.4) & (x < 0.6)).sum() < 40 and averages(x > 0.5, 0.5)


def test_logs_are_those_of_the_same_samples_and_do_not_underflow():
    a = torch.tensor([0.3, 2.0, 50.0], dtype=torch.float64)
    for distribution in Gamma(a, 2.0), Beta(a, 2.0), Dirichlet(a):
        with torch.random.fork_rng(devices=[]):
            logs = distribution.sample([100], log=True)
        torch.testing.assert_close(logs.exp(), distribution.sample([100]))
    # At a tiny shape a, -a log x is exponential.
    for distribution in Gamma(1e-6, 1.0), Beta(1e-6, 1.0):
        logs = distribution.sample([20_000], log=True)
        assert follows(logs * -1e-6, scipy.stats.expon)


@pytest.mark.parametrize("alpha", [[0.01, 0.02, 0.05], [0.5, 3, 20], [1e4, 2e4, 1]])
def test_dirichlets_gradients_average_to_the_derivatives_of_its_means(alpha):
    alpha, total = np.array(alpha, float), sum(alpha)
    rows = leaf(np.tile(alpha, (200_000, 1)))
    first = np.array([1, 0, 0])
    (by_value,) = torch.autograd.grad(Dirichlet(rows).rsample()[:, 0].sum(), rows)
    assert averages(by_value, (first * total - alpha[0]) / total**2)
    logs = Dirichlet(rows).rsample(log=True)
    (by_log,) = torch.autograd.grad(logs[:, 0].sum(), rows)
    trigamma = scipy.special.polygamma(1, [alpha[0], total])
    assert averages(by_log, first * trigamma[0] - trigamma[1])
    # A loss that is not linear shows whether a gradient belongs to its own sample.
    (by_square,) = torch.autograd.grad(
        Dirichlet(rows).rsample()[:, 0].square().sum(), rows
    )
    moment = alpha[0] * (alpha[0] + 1) / total / (total + 1)
    by_first = first * (1 / alpha[0] + 1 / (alpha[0] + 1))
    assert averages(by_square, moment * (by_first - 1 / total - 1 / (total + 1)))


@pytest.mark.parametrize("log", [False, True])
def test_dirichlets_jacobian_keeps_its_digits_beside_a_share_of_almost_1(log):
    alpha = leaf([0.01, 0.004, 3.0])
    for seed in torch.arange(100):
        logs = OPERATORS.dirichlet(alpha, seed, True, False).tolist()
        if all(-300 < value < -40 for value in logs[:2]):
            break

    def draw(alpha):
        return OPERATORS.dirichlet(alpha, seed, log, False)

    total = OPERATORS.gamma(alpha.sum(), alpha.new_ones(()), seed, False, False).item()
    assert max(logs) > -1e-16
    with mpmath.workdps(400):
        gammas = [mpmath.exp(value) * total for value in logs]
        x = [g / sum(gammas) for g in gammas]
        factors = [
            [((k == j) - x[j]) * (1 if log else x[k]) for j in range(3)]
            for k in range(3)
        ]
    slopes = [
        references.slope(g, a) / g for g, a in zip(gammas, alpha.tolist(), strict=True)
    ]
    expected = (np.array(factors) * slopes).astype(float)
    for jacobian in torch.func.jacrev, torch.func.jacfwd:
        found = jacobian(draw)(alpha).detach().numpy()
        assert found == pytest.approx(expected, rel=1e-10, abs=0)


def test_gradients_stay_finite_at_extreme_concentrations():
    for dtype, tiny in (torch.float64, 1e-200), (torch.float32, 1e-20):
        for clamp in False, True:
            alpha = leaf([[tiny, tiny, tiny], [tiny, 1, 1e20]] * 50, dtype)
            for made in Dirichlet(alpha, clamp=clamp), Gamma(alpha, 1.0, clamp=clamp):
                (found,) = torch.autograd.grad(made.rsample()[:, 0].sum(), alpha)
                assert found.isfinite().all()


@pytest.mark.parametrize(
    "x, a, rate", [(1e-30, 0.01, 3), (0.7, 2.5, 4), (95, 30, 0.5), (5100, 5000, 1)]
)
def test_cdf_and_icdf_with_their_gradients(x, a, rate):
    arguments = leaf(x), leaf(a), leaf(rate)
    distribution = Gamma(*arguments[1:])
    density, slope = references.density(x, a, rate), references.slope(x, a, rate)

    def outcome(result, inputs):
        return [result.item(), *map(float, torch.autograd.grad(result, inputs))]

    p = references.cdf(x, a, rate)
    expected = p, density, -density * slope, density * x / rate
    assert outcome(distribution.cdf(arguments[0]), arguments) == pytest.approx(
        [*map(float, expected)], rel=1e-11, abs=0
    )
    probability = leaf(float(p))
    found = outcome(distribution.icdf(probability), (probability, *arguments[1:]))
    expected = x, 1 / density, slope, -x / rate
    assert found == pytest.approx([*map(float, expected)], rel=1e-10, abs=0)


def test_the_cdf_keeps_its_gradient_at_a_huge_shape():
    x = leaf(1e12 + 1e6)
    Gamma(leaf(1e12), 1.0).cdf(x).backward()
    expected = float(references.density(x.item(), 1e12))
    assert x.grad.item() == pytest.approx(expected, rel=1e-8, abs=0)


def test_the_cdf_at_the_ends_and_its_second_derivatives():
    a, rate = leaf([[0.5], [1], [3]]), leaf(2.0)
    p = Gamma(a, rate).cdf(torch.tensor([0, np.inf], dtype=torch.float64))
    assert p.tolist() == [[0, 1]] * 3
    assert not any(g.any() for g in torch.autograd.grad(p.sum(), (a, rate)))
    ends = Gamma(2.0, 1.0).icdf(torch.tensor([0, 1, 1.5]))
    assert ends[:2].tolist() == [0, np.inf] and ends[2].isnan()
    for method in "cdf", "icdf":

        def function(x, rate, method=method):
            return getattr(Gamma(a.detach(), rate), method)(x)

        inputs = leaf([0.2, 0.9]), rate
        assert torch.autograd.gradcheck(function, inputs, check_forward_ad=True)
        assert torch.autograd.gradgradcheck(function, inputs)


def test_the_cdf_has_pytorchs_types():
    parameters = torch.tensor([0.5, 2]), torch.tensor(3.0), False
    for value in 0.3, torch.tensor(2), torch.ones(3, 1).double(), leaf(0.3).detach():
        theirs = torch.distributions.Gamma(*parameters).cdf(value)
        torch.testing.assert_close(Gamma(*parameters).cdf(value), theirs)


def test_a_bad_parameter_is_refused_or_gives_nan():
    a = torch.tensor([[1, 2], [-1, 2], [np.nan, 2]])
    with pytest.raises(ValueError, match="concentration"):
        Gamma(a, 1.0, validate_args=True)
    assert torch.equal(Gamma(a, 1.0, False).sample().isnan(), ~(a > 0))
    assert Gamma(-1.0, 1.0, False).sample([9]).isnan().all()
    rows = Dirichlet(a, False).sample().isnan().any(-1)
    assert rows.tolist() == [False, True, True]
    with pytest.raises(ValueError, match="floating point"):
        Gamma(torch.tensor(1), torch.tensor(1)).sample()
    with pytest.raises(ValueError, match="seed must be an int64"):
        OPERATORS.dirichlet(a, torch.tensor(1.0), False, False)


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16"])
@pytest.mark.parametrize("a", [0.75, [0.5, 3, 40]])
def test_a_seed_gives_the_released_samples(dtype, a):
    """This number is the seed, and the samples start at index 0."""
    with torch.random.fork_rng(devices=[]):
        seed = int(torch.randint(2**53, ()))
    x = Gamma(torch.tensor(a, dtype=getattr(torch, dtype)), 3, clamp=False).sample(
        [999]
    )
    expected = gammad.default_rng(seed).gamma(a, rate=3, size=x.shape, dtype=dtype)
    assert np.array_equal(x.numpy(), expected)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_a_narrow_sample_is_the_f64_one_as_pytorch_rounds_it(dtype):
    def draw(to):
        torch.manual_seed(1)
        a = torch.tensor([[0.5, 3], [1, 40]], dtype=to)
        return Gamma(a, 3.0, clamp=False).sample([70_000])

    assert torch.equal(draw(dtype), draw(torch.float64).float().to(dtype))


def test_a_client_gives_the_same_samples_and_gradients():
    def outcome(client, wrap=lambda f: f, log=False):
        def draw(a):
            return Gamma(a, 2.0, False, client=client).rsample([3000], log=log)

        a = leaf([0.01, 2.5], torch.float32)
        function = wrap(draw)
        torch.manual_seed(1)
        x = function(a)
        return x.tolist(), torch.autograd.grad(x.sum(), a)[0].tolist()

    def compiled(f):
        return torch.compile(f, fullgraph=True, backend="aot_eager")

    with gammad.local("cpu") as client:
        assert outcome(client) == outcome(None)
        assert outcome(client, log=True) == outcome(None, log=True)
        assert outcome(client, compiled) == outcome(None)
