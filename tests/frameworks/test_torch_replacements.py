"""Poisson, and the kernels that install() replaces on XPU, against PyTorch's own.

There is no XPU here, so its kernels are installed for the CPU's dispatch key.
"""

import math
import warnings

import gammad
import gammad.torch
import numpy as np
import pytest
import torch
import torch.distributions as D
from gammad.torch import _engine, _install, _overruns, _routes, _xpu_replacements
from references import follows
from scipy import stats
from torch.fx.experimental.proxy_tensor import make_fx

N = 20_000
F64, C128 = torch.float64, torch.complex128
FLOATS = F64, torch.float32, torch.float16, torch.bfloat16
aten = torch.ops.aten


@pytest.fixture(autouse=True)
def as_on_xpu(monkeypatch):
    kernels = _install._KERNELS["CPU"] | _xpu_replacements.kernels_for("2.10.0")
    monkeypatch.setitem(_install._KERNELS, "CPU", kernels)
    torch.manual_seed(0)
    gammad.torch.install()
    yield
    gammad.torch.uninstall()


def full(value, size=(N,), dtype=F64):
    return torch.full(size, value, dtype=dtype)


def blank(*size, dtype=F64):
    return full(7, size or (N,), dtype)


def seeded(function, *arguments):
    torch.manual_seed(1)
    return function(*arguments)


def ours_and_theirs(function):
    def outcome():
        try:
            return seeded(function)
        except RuntimeError as error:
            return error

    ours = outcome()
    gammad.torch.uninstall()
    return ours, outcome()


def fits(x, law):
    """Counts are spread over their steps of the CDF, which makes them uniform."""
    x = x.double().numpy().ravel()
    if not hasattr(law, "pmf"):
        return follows(x, law)
    spread = law.cdf(x - 1) + law.pmf(x) * np.random.default_rng(0).random(x.size)
    return follows(spread, stats.uniform) and bool((x == x.round()).all())


POISSON, COIN, NORMAL = stats.poisson(3), stats.bernoulli(0.25), stats.norm(2, 3)
BINOMIAL = stats.binom(40, 0.7)
UNIFORM, EXPONENTIAL = stats.uniform(2, 1), stats.expon(scale=0.25)
# Each overload that reaches a replaced kernel. It takes `generator` as its keyword.
OVERLOADS = {
    "poisson": (lambda **g: torch.poisson(full(3), **g), POISSON),
    "poisson.out": (lambda **g: aten.poisson.out(full(3), **g, out=blank()), POISSON),
    "binomial": (lambda **g: torch.binomial(full(40), full(0.7), **g), BINOMIAL),
    "binomial.out": (
        lambda **g: aten.binomial.out(full(40), full(0.7), **g, out=blank()),
        BINOMIAL,
    ),
    "bernoulli": (lambda **g: full(0.25).bernoulli(**g), COIN),
    "bernoulli.out": (lambda **g: torch.bernoulli(full(0.25), **g, out=blank(0)), COIN),
    "bernoulli_": (lambda **g: blank().bernoulli_(full(0.25, ()), **g), COIN),
    "bernoulli.Tensor": (lambda **g: aten.bernoulli(blank(), full(0.25), **g), COIN),
    "bernoulli.Tensor_out": (
        lambda **g: aten.bernoulli(blank(), full(0.25), **g, out=blank()),
        COIN,
    ),
    "uniform_": (lambda **g: blank().uniform_(2, 3, **g), UNIFORM),
    "uniform": (lambda **g: aten.uniform(blank(), 2, 3, **g), UNIFORM),
    "uniform.out": (lambda **g: aten.uniform(blank(), 2, 3, **g, out=blank()), UNIFORM),
    "rand": (lambda **g: torch.rand(N, dtype=F64, **g), stats.uniform),
    "exponential_": (lambda **g: blank().exponential_(4, **g), EXPONENTIAL),
    "exponential": (lambda **g: aten.exponential(blank(), **g), stats.expon),
    "exponential.out": (
        lambda **g: aten.exponential(blank(), 4, **g, out=blank()),
        EXPONENTIAL,
    ),
    "normal_": (lambda **g: blank().normal_(2, 3, **g), NORMAL),
    "normal_functional": (lambda **g: aten.normal_functional(blank(), **g), stats.norm),
    "normal.out": (
        lambda **g: aten.normal.out(blank(), 2, 3, **g, out=blank()),
        NORMAL,
    ),
    "randn": (lambda **g: torch.randn(N, dtype=F64, **g), stats.norm),
    "float_float": (lambda **g: torch.normal(2, 3, [N], dtype=F64, **g), NORMAL),
    "float_float_out": (lambda **g: torch.normal(2, 3, [N], **g, out=blank()), NORMAL),
    "Tensor_float": (lambda **g: torch.normal(full(2), **g), stats.norm(2)),
    "Tensor_float_out": (
        lambda **g: torch.normal(full(2, [1]), 3, **g, out=blank()),
        NORMAL,
    ),
    "float_Tensor": (lambda **g: torch.normal(2, full(3), **g), NORMAL),
    "float_Tensor_out": (
        lambda **g: torch.normal(2, full(3), **g, out=blank(0)),
        NORMAL,
    ),
    "Tensor_Tensor": (
        lambda **g: torch.normal(full(2, [2, 1]), full(3), **g),
        NORMAL,
    ),
    "Tensor_Tensor_out": (
        lambda **g: torch.normal(full(2), full(3), **g, out=blank(0)),
        NORMAL,
    ),
}
OTHERS = {
    "Poisson": (lambda: D.Poisson(3.0).sample([N]), POISSON),
    "NegativeBinomial": (
        lambda: D.NegativeBinomial(3.0, 0.9).sample([N]),
        stats.nbinom(3, 0.1),
    ),
    "Binomial": (lambda: D.Binomial(40, torch.tensor(0.7)).sample([N]), BINOMIAL),
    "Bernoulli": (lambda: D.Bernoulli(0.25).sample([N]), COIN),
    "Normal": (lambda: D.Normal(full(2), 3).sample(), NORMAL),
    "Uniform": (lambda: D.Uniform(full(2), 3).sample(), UNIFORM),
    "Exponential": (lambda: D.Exponential(full(4)).sample(), EXPONENTIAL),
    "randn_like": (lambda: torch.randn_like(blank(200, 100).t()), stats.norm),
    "strided poisson": (lambda: torch.poisson(full(3, [200, 200]).t()[::2]), POISSON),
    "strided bernoulli": (
        lambda: blank(200, 100).t().bernoulli_(full(0.25, [200])),
        COIN,
    ),
    "complex normal": (
        lambda: torch.view_as_real(blank(200, 50, dtype=C128).t().normal_(2, 3)),
        stats.norm(2, 3 / math.sqrt(2)),
    ),
    "complex mean": (
        lambda: torch.view_as_real(torch.normal(full(2 + 2j, dtype=C128), 3)),
        stats.norm(2, 3 / math.sqrt(2)),
    ),
    "complex uniform": (
        lambda: torch.view_as_real(blank(dtype=C128).uniform_(2, 3)),
        UNIFORM,
    ),
    "f32 deviations": (lambda: torch.normal(full(2), full(3).float()), NORMAL),
}
for dtype in FLOATS[1:]:
    OTHERS[f"{dtype} rates"] = lambda d=dtype: torch.poisson(full(3).to(d)), POISSON
    OTHERS[f"{dtype} chances"] = lambda d=dtype: full(0.25).to(d).bernoulli(), COIN
for dtype in torch.bool, torch.uint8, torch.int64:
    OTHERS[f"{dtype} coins"] = (
        lambda d=dtype: blank(dtype=d).bernoulli_(full(0.25)),
        COIN,
    )


@pytest.mark.parametrize("name", OVERLOADS | OTHERS)
def test_gammad_draws_it_with_pytorchs_law_and_layout(name):
    draw, law = (OVERLOADS | OTHERS)[name]
    with _routes.watch() as routes:
        assert not torch.equal(draw(), draw())
    assert routes.devices == {torch.device("cpu")}
    ours, theirs = ours_and_theirs(draw)
    assert fits(ours, law) and fits(theirs, law) and not torch.equal(ours, theirs)
    for layout in (lambda x: x.dtype), torch.Tensor.size, torch.Tensor.stride:
        assert layout(ours) == layout(theirs)


@pytest.mark.parametrize("name", OVERLOADS)
def test_seeds_and_generators_govern_it(name):
    draw, own = OVERLOADS[name][0], torch.Generator().manual_seed(1)
    first, state = seeded(draw), torch.get_rng_state()
    assert torch.equal(draw(generator=own), first)
    assert not torch.equal(draw(generator=own), first)
    assert torch.equal(torch.get_rng_state(), state)


def test_every_faulty_overload_is_replaced_and_later_versions_keep_their_f64():
    """The others have no kernel of their own for a device, and call one of these."""
    has_own = torch._C._dispatch_has_kernel_for_dispatch_key
    names = {
        name.removeprefix("aten::")
        for name in torch._C._dispatch_get_all_op_names()
        if name.partition(".")[0].rstrip("_")
        in ("aten::bernoulli", "aten::normal", "aten::uniform", "aten::exponential")
        and has_own(name, "CPU")
    }
    faulty = names - {"bernoulli_.float"} | {"binomial"}
    for version in "2.10.0a0+git449b176", "2.13.1+xpu", "2.14.0.dev20260601+xpu":
        assert _xpu_replacements.kernels_for(version).keys() == faulty
    for version in "2.14.0+xpu", "2.16.0", "3.0.0":
        kept = _xpu_replacements.kernels_for(version).keys()
        assert kept == {"bernoulli_.Tensor", "bernoulli.out", "binomial"}
    assert _install._KERNELS["XPU"].keys() == _install._KERNELS["CUDA"].keys() | (
        _xpu_replacements.kernels_for(torch.__version__).keys()
    )


UNCHANGED = {
    "f32 normal": lambda: torch.randn(9),
    "f32 means": lambda: torch.normal(torch.ones(9), full(3, [9])),
    "f32 out": lambda: torch.normal(1, torch.ones(9), out=torch.ones(9)),
    "c64 normal": lambda: torch.randn(9, dtype=torch.complex64),
    "bf16 uniform": lambda: blank(9, dtype=torch.bfloat16).uniform_(2, 3),
    "f32 exponential": lambda: torch.ones(9).exponential_(4),
    "one chance": lambda: blank().bernoulli_(0.25),
    "dropout": lambda: torch.dropout(blank(), 0.5, True),
    "feature dropout": lambda: torch.feature_dropout(blank(9, 9, 2), 0.5, True),
    "rates of 0": lambda: torch.poisson(torch.tensor([0.0, -0.0])),
    "certain coins": lambda: torch.tensor([0.0, 1]).repeat(N).bernoulli(),
    "no deviation": lambda: blank(9).normal_(2, 0),
    "no deviations": lambda: torch.normal(torch.arange(9.0, dtype=F64), full(0, [9])),
    "no width": lambda: blank(9).uniform_(2, 2),
    "infinite mean": lambda: blank(9).normal_(math.inf),
    "infinite deviation": lambda: blank(9).normal_(0, math.inf),
    "infinite rate": lambda: blank(9).exponential_(math.inf),
    "subnormal rate": lambda: blank(9).exponential_(1e-320),
    "no rates": lambda: torch.poisson(blank(0, 3)),
    "no chances": lambda: blank(0, 3).bernoulli(),
    "no normals": lambda: torch.normal(blank(0, 3), blank(0, 1)),
    "no uniforms": lambda: blank(0, 3).uniform_(),
}


@pytest.mark.parametrize("name", UNCHANGED)
def test_it_gives_pytorchs_very_values(name):
    torch.testing.assert_close(*ours_and_theirs(UNCHANGED[name]), rtol=0, atol=0)


REFUSED = {
    "negative rate": lambda: torch.poisson(torch.tensor([1, -1.0])),
    "NaN rate": lambda: torch.poisson(full(math.nan, [2])),
    "integer rate": lambda: torch.poisson(torch.tensor([1])),
    "chance above 1": lambda: full(1.5, [2]).bernoulli(),
    "negative chance": lambda: full(-0.5, [2]).bernoulli(),
    "NaN chance": lambda: full(math.nan, [2]).bernoulli(),
    "integer chance": lambda: torch.tensor([1]).bernoulli(),
    "complex coins": lambda: blank(2, dtype=C128).bernoulli_(full(0.5, [2])),
    "too many chances": lambda: blank(2).bernoulli_(full(0.5, [1, 2])),
    "negative deviation": lambda: blank(2).normal_(0, -1),
    "negative deviations": lambda: torch.normal(0, full(-1, [2])),
    "NaN deviation": lambda: torch.normal(blank(2), math.nan),
    "complex deviations": lambda: torch.normal(0, blank(2, dtype=C128)),
    "unequal sizes": lambda: torch.normal(blank(2), blank(3)),
    "reversed bounds": lambda: blank(2).uniform_(3, 2),
    "too wide": lambda: blank(2).uniform_(-1e308, 1e308),
    "no rate": lambda: blank(2).exponential_(0),
    "overlapping normals": lambda: blank(1).expand(3).normal_(),
    "overlapping coins": lambda: blank(1).expand(3).bernoulli_(full(0.5, [3])),
    "a leaf": lambda: blank(2).requires_grad_().uniform_(),
}


@pytest.mark.parametrize("name", REFUSED)
def test_it_refuses_what_pytorch_does(name):
    ours, theirs = ours_and_theirs(REFUSED[name])
    assert isinstance(theirs, RuntimeError) and type(ours) is type(theirs)


def test_a_view_is_filled_in_place_and_nothing_beside_it():
    for fill in torch.Tensor.normal_, torch.Tensor.uniform_, torch.Tensor.exponential_:
        for index in np.s_[1], np.s_[:, 1]:
            whole = blank(3, 3)
            view = whole[index]
            assert fill(view) is view and whole._version == 1
            assert (view != 7).all() and (whole != 7).sum() == 3


@pytest.mark.parametrize("rate", [1e8, 1e16, 1e25])
def test_poisson_is_right_at_huge_rates(rate):
    assert follows((torch.poisson(full(rate)) - rate) / math.sqrt(rate), stats.norm)


@pytest.mark.parametrize("dtype", FLOATS)
def test_each_element_has_its_own_rate_and_infinity_gives_the_limit(dtype):
    rates = torch.tensor([0, 0.5, 40, math.inf], dtype=dtype).expand(N, 4)
    x = seeded(torch.poisson, rates)
    assert (x[:, 0] == 0).all() and (x[:, 3] == math.inf).all()
    assert fits(x[:, 1], stats.poisson(0.5)) and fits(x[:, 2], stats.poisson(40))
    finite = seeded(torch.poisson, rates.clamp(max=99))
    assert torch.equal(x[:, :3], finite[:, :3])


def test_a_narrow_chance_is_not_rounded_to_the_uniforms_steps():
    """A uniform with bf16's 8 bits would give 0 or 1 / 256."""
    chance = torch.tensor(2.0**-12, dtype=torch.bfloat16)
    hits = int(chance.expand(10**6).bernoulli().count_nonzero())
    assert stats.binomtest(hits, 10**6, 2.0**-12).pvalue > 1e-6


def test_with_no_bridge_it_goes_through_the_host(monkeypatch):
    draws = [OVERLOADS[name][0] for name in ("poisson", "bernoulli", "normal_")]
    expected = [*map(seeded, draws)]
    monkeypatch.setattr(_engine, "queue_of", lambda device: (_engine.SYCL, 8, 0))
    monkeypatch.setattr(gammad.torch._kernels, "try_on_cpu", lambda *_, **__: None)
    with _routes.watch() as routes, warnings.catch_warnings(action="ignore"):
        assert all(map(torch.equal, map(seeded, draws), expected))
    assert routes.detours and not routes.devices


# Each is a function of a tensor, with its law where that is 0.25.
FUNCTIONS = {
    "poisson": (torch.poisson, stats.poisson(0.25)),
    "bernoulli": (torch.bernoulli, COIN),
    "normal": (lambda a: torch.normal(a, a), stats.norm(0.25, 0.25)),
    "exponential": (lambda a: a.clone().exponential_(4), EXPONENTIAL),
}
WAYS = {
    "make_fx": lambda f: make_fx(f)(full(0.25)),
    "compile": lambda f: torch.compile(
        lambda a: f(a), fullgraph=True, backend="aot_eager"
    ),
    "vmap": lambda f: torch.vmap(f, randomness="different"),
}


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("way", WAYS)
def test_each_way_to_run_it(name, way):
    function, law = FUNCTIONS[name]
    run, a = WAYS[way](function), full(0.25)
    x = seeded(run, a)
    assert fits(x, law) and not torch.equal(x, run(a))
    with _routes.watch() as routes:
        assert torch.equal(x, seeded(run, a))
    assert routes.devices


@pytest.mark.parametrize("name", FUNCTIONS)
def test_its_gradient_is_zero_and_meta_tensors_pass(name):
    function, a = FUNCTIONS[name][0], full(0.25, [3]).requires_grad_()
    assert torch.autograd.grad(function(a).sum(), a)[0].tolist() == [0, 0, 0]
    assert function(a.to("meta")).shape == a.shape


def test_vmap_can_share_one_draw():
    def counts(a):
        return a + torch.poisson(full(30, [9]))

    x = torch.vmap(counts, randomness="same")(torch.zeros(2))
    assert torch.equal(x[0], x[1]) and x[0].unique().numel() > 1


@pytest.mark.filterwarnings("error:Dynamo does not know")
@pytest.mark.parametrize("backend", ["aot_eager", "inductor"])
def test_a_compiled_poisson_has_the_eager_samples(backend):
    """With a generator the graph breaks, and Dynamo must stay out of the kernel."""
    own, a = torch.Generator(), full(30, [99])
    compiled = torch.compile(lambda a, g: torch.poisson(a, g), backend=backend)
    expected = seeded(torch.poisson, a)
    assert torch.equal(seeded(compiled, a, None), expected)
    assert torch.equal(compiled(a, own.manual_seed(1)), expected)


@pytest.mark.parametrize("dtype", FLOATS[:2], ids=str)
def test_a_binomial_has_pytorchs_certain_values(dtype):
    counts = torch.tensor([-1, 0, 2.5, 7, math.inf, math.nan], dtype=dtype)[:, None]
    chances = torch.tensor([-1, 0, 1, 2], dtype=dtype)
    calls = lambda: torch.binomial(*torch.broadcast_tensors(counts, chances))  # noqa: E731
    torch.testing.assert_close(*ours_and_theirs(calls), equal_nan=True)


class CountingGenerator(torch.Generator):
    """The CPU's has no offset."""

    offset = 0

    def get_offset(self):
        return self.offset

    def set_offset(self, offset):
        self.offset = offset


@pytest.mark.parametrize(
    "draw, skips",
    [
        (lambda: blank(5).cauchy_(), True),
        (lambda: blank(5).log_normal_(), True),
        (lambda: blank(5).geometric_(0.1), True),
        (lambda: torch.ones(5).cauchy_(), False),
    ],
)
def test_the_generator_skips_what_a_kernel_overruns(draw, skips, monkeypatch):
    expected, default = seeded(draw), CountingGenerator()
    monkeypatch.setattr(_overruns, "_default_generator", lambda _: default)
    monkeypatch.setitem(_install._OVERRUNNING, "CPU", _overruns.OPERATORS)
    gammad.torch.uninstall()
    gammad.torch.install()
    assert torch.equal(seeded(draw), expected)
    assert default.offset == (5 * 1024 if skips else 0)


def test_a_generator_that_is_given_skips_in_the_defaults_place():
    own = CountingGenerator()
    _overruns.skip_past(blank(5), (blank(5), own))
    assert own.offset == 5 * 1024


def test_tensors_of_indices_and_of_trials_are_taken_exactly():
    sequence, at = gammad.Sequence(1), torch.tensor([[5, 9], [2**40, 7]]).t()[0]
    n, out = torch.tensor([2**53 + 2, 2**53 + 1]), torch.empty(2, dtype=torch.int64)
    sequence.binomial(n, 0.5, at=at, out=out, checked=False)
    assert out.tolist() == [sequence.binomial(2**53 + 2, 0.5, at=5), -1]
    assert np.array_equal(sequence.gamma(2, at=at), sequence.gamma(2, at=[5, 2**40]))
    with pytest.raises(ValueError, match="must hold integers"):
        sequence.poisson(2, at=at.double(), out=out)
