"""The same programs with PyTorch's classes, with ours, and under install()."""

import copy
import io
import pickle

import gammad.torch
import pytest
import scipy.stats
import torch
import torch.autograd.forward_ad as forward_ad
from references import averages, follows
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils.checkpoint import checkpoint

pytestmark = pytest.mark.filterwarnings(
    "ignore::torch.jit.TracerWarning", "ignore:.*torch.jit.*:"
)
FAMILIES = "gamma", "beta", "dirichlet"


@pytest.fixture(params=["theirs", "ours", "installed"])
def classes(request):
    torch.manual_seed(0)
    torch.compiler.reset()
    if request.param == "installed":
        gammad.torch.install()
    yield gammad.torch if request.param == "ours" else torch.distributions
    gammad.torch.uninstall()


def is_theirs(request):
    return request.node.callspec.params["classes"] == "theirs"


without_theirs = pytest.mark.parametrize(
    "classes", ["ours", "installed"], indirect=True
)


def sampler(classes, family):
    """A function of a tensor, whose samples follow LAWS[family] where it is 2.5."""
    options = {"validate_args": False}
    return {
        "gamma": lambda a: classes.Gamma(a, 2.0, **options).rsample(),
        "beta": lambda a: classes.Beta(a, 2.0, **options).rsample(),
        "dirichlet": lambda a: classes.Dirichlet(
            torch.stack([a, a * 0 + 0.5, a * 0 + 1.5], -1), **options
        ).rsample()[..., 0],
    }[family]


LAWS = {"gamma": scipy.stats.gamma(2.5, scale=0.5), "beta": scipy.stats.beta(2.5, 2)}
LAWS["dirichlet"] = LAWS["beta"]
# The derivatives of a / 2 and of a / (a + 2).
SLOPES = {"gamma": 1 / 2, "beta": 2 / 4.5**2, "dirichlet": 2 / 4.5**2}


def shapes(dtype=torch.float32):
    return torch.full([20_000], 2.5, dtype=dtype, requires_grad=True)


def check(function, family, gradients=True):
    """It gives fresh samples, that the seed repeats, with the right law and slope."""
    a = shapes()
    torch.manual_seed(1)
    x, following = function(a), function(a)
    torch.manual_seed(1)
    assert torch.equal(function(a), x) and (x == following).float().mean() < 0.001
    assert follows(x.detach(), LAWS[family])
    if gradients:
        assert averages(torch.autograd.grad(x.sum(), a)[0], SLOPES[family])


class Module(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, a):
        return self.function(a)


def reloaded(library, program):
    file = io.BytesIO()
    library.save(program, file)
    file.seek(0)
    return library.load(file)


WAYS = {
    "eager": lambda f: f,
    "make_fx": lambda f: make_fx(f)(shapes()),
    "export": lambda f: torch.export.export(Module(f), (shapes(),)).module(),
    "compile": lambda f: torch.compile(f, fullgraph=True, backend="aot_eager"),
    "checkpoint": lambda f: lambda a: checkpoint(f, a, use_reentrant=False),
}
# The newest PyTorch has dropped it.
if hasattr(torch.jit, "trace"):
    WAYS["trace"] = lambda f: torch.jit.trace(f, shapes()[:7].detach())


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("way", WAYS)
def test_each_way_to_run_a_function(classes, family, way, request):
    # What these record of PyTorch's own Dirichlet has lost its gradient.
    lost = is_theirs(request) and family != "gamma"
    lost = lost and way in ("make_fx", "export")
    check(WAYS[way](sampler(classes, family)), family, gradients=not lost)


@without_theirs
@pytest.mark.parametrize("way", WAYS)
def test_no_way_merges_two_draws_or_freezes_one(classes, way):
    def difference(a):
        fixed = classes.Gamma(2.5, 2.0, validate_args=False)
        return a * (fixed.sample([20_000]) - fixed.sample([20_000]))[: a.shape[0]]

    function = WAYS[way](difference)
    # The tracer's optimizer starts after some calls.
    x, y = [function(shapes()) for _ in range(4)][-2:]
    assert (x == 0).sum() < 20 and (x == y).sum() < 20


def test_programs_can_be_saved(classes):
    draw = sampler(classes, "gamma")
    if "trace" in WAYS:
        check(reloaded(torch.jit, WAYS["trace"](draw)), "gamma")
    exported = torch.export.export(Module(draw), (shapes(),))
    check(reloaded(torch.export, exported).module(), "gamma")


@without_theirs
@pytest.mark.parametrize("family", ["gamma", "dirichlet"])
def test_inductor_gives_the_eager_samples_and_merges_no_draws(classes, family):
    draw = sampler(classes, family)

    def two(a):
        return draw(a), draw(a)

    def outcome(function):
        torch.manual_seed(3)
        a = shapes()
        x, y = function(a)
        return x, y, torch.autograd.grad((x * y).sum(), a)[0]

    compiled, eager = outcome(torch.compile(two, fullgraph=True)), outcome(two)
    assert torch.equal(compiled[0], eager[0]) and torch.equal(compiled[1], eager[1])
    assert not torch.equal(compiled[0], compiled[1])
    torch.testing.assert_close(compiled[2], eager[2])


@without_theirs
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_narrow_types_and_dynamic_sizes_compile(classes, dtype):
    draw = torch.compile(
        sampler(classes, "gamma"), fullgraph=True, dynamic=True, backend="aot_eager"
    )
    for a in shapes(dtype), shapes(dtype)[:15_000].detach().requires_grad_():
        x = draw(a)
        assert x.dtype == dtype and averages(x.detach().float(), 1.25)
        assert averages(torch.autograd.grad(x.sum(), a)[0].float(), 0.5)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("reentrant", [False, True])
def test_a_checkpoint_changes_no_gradient(classes, family, reentrant):
    draw, plain, saved = sampler(classes, family), shapes(), shapes()
    torch.manual_seed(1)
    draw(plain).square().sum().backward()
    torch.manual_seed(1)
    x = checkpoint(lambda a: draw(a).square(), saved, use_reentrant=reentrant)
    x.sum().backward()
    assert torch.equal(plain.grad, saved.grad)


@pytest.mark.parametrize("family", FAMILIES)
def test_func_grad_and_vmap(classes, family, request):
    if is_theirs(request):
        family = "gamma"  # PyTorch's Dirichlet does not work under torch.func.
    draw, a = sampler(classes, family), shapes().detach()
    assert averages(torch.func.grad(lambda a: draw(a).sum())(a), SLOPES[family])
    check(torch.vmap(draw, randomness="different"), family)
    each = torch.vmap(torch.func.grad(draw), randomness="different")
    assert averages(each(a), SLOPES[family])
    unbatched = torch.vmap(lambda _: draw(a[0]), randomness="different")
    assert follows(unbatched(a), LAWS[family])
    rows = torch.vmap(lambda _: draw(a), randomness="same")(a[:3])
    assert torch.equal(rows[0], rows[2]) and follows(rows[0], LAWS[family])
    with pytest.raises(RuntimeError, match="randomness"):
        torch.vmap(draw)(a)


def test_nested_vmaps_and_a_batched_rate(classes):
    def draw(rate):
        return classes.Gamma(2.5, rate, validate_args=False).rsample([2]) * rate / 2

    inner = torch.vmap(draw, randomness="different")
    rates = torch.rand(100, 50) + 1
    x = torch.vmap(inner, in_dims=1, randomness="different")(rates)
    assert x.shape == (50, 100, 2) and follows(x, LAWS["gamma"])


def test_func_grad_compiles(classes):
    draw = sampler(classes, "gamma")
    slopes = torch.func.grad(lambda a: draw(a).sum())
    compiled = torch.compile(slopes, fullgraph=True, backend="aot_eager")
    assert averages(compiled(shapes().detach()), 0.5)


@pytest.mark.parametrize("backend", ["eager", "aot_eager"])
def test_forward_mode_compiles(classes, backend):
    def draw(rate):
        with forward_ad.dual_level():
            dual = forward_ad.make_dual(rate, rate.clone())
            x = classes.Gamma(rate * 2, dual, validate_args=False).rsample()
            return tuple(forward_ad.unpack_dual(x))

    x, tangent = torch.compile(draw, fullgraph=True, backend=backend)(torch.ones(3))
    torch.testing.assert_close(tangent, -x)


def test_a_compiled_checkpoint_draws_the_same_samples_again(classes):
    def squares(rate):
        return classes.Gamma(2.5, rate, validate_args=False).rsample().square()

    def saving(rate):
        return checkpoint(squares, rate, use_reentrant=False)

    rate = shapes()
    y = torch.compile(saving, fullgraph=True, backend="aot_eager")(rate)
    torch.testing.assert_close(torch.autograd.grad(y.sum(), rate)[0], -2 * y / rate)


def test_every_derivative_by_the_rate(classes):
    a, rate = (torch.tensor(v, dtype=torch.float64) for v in (2.5, 4.0))

    def draw(rate, a=a):
        torch.manual_seed(1)
        return classes.Gamma(a, rate, validate_args=False).rsample()

    def forward(f):
        return lambda r: torch.func.jvp(f, (r,), (torch.ones_like(r),))[1]

    x, reverse = draw(rate), torch.func.grad
    for first in forward, reverse:
        torch.testing.assert_close(first(draw)(rate), -x / 4)
        for second in forward, reverse:
            torch.testing.assert_close(second(first(draw))(rate), 2 * x / 16)
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(rate.clone().requires_grad_(), torch.ones_like(a))
        (slope,) = torch.autograd.grad(draw(dual), dual, create_graph=True)
        torch.testing.assert_close(forward_ad.unpack_dual(slope).tangent, 2 * x / 16)

    a.requires_grad_(), rate.requires_grad_()
    (by_shape,) = torch.autograd.grad(draw(rate), a, create_graph=True)
    (mixed,) = torch.autograd.grad(by_shape, rate, retain_graph=True)
    torch.testing.assert_close(mixed, -by_shape / 4)
    with pytest.raises(RuntimeError, match="derivative"):
        torch.autograd.grad(by_shape, a)


@without_theirs  # They have no fake implementation in PyTorch 2.10.
@pytest.mark.parametrize("family", FAMILIES)
def test_the_meta_device_and_fake_tensors(classes, family):
    a = torch.empty(3, 5, device="meta", requires_grad=True)
    x = sampler(classes, family)(a)
    assert x.is_meta and x.shape == (3, 5)
    with torch._subclasses.FakeTensorMode():
        assert sampler(classes, family)(torch.ones(7)).shape == (7,)
    traced = make_fx(sampler(classes, family), tracing_mode="symbolic")(torch.ones(7))
    check(traced, family)


@pytest.mark.parametrize("family", FAMILIES)
def test_modes_that_change_nothing(classes, family):
    draw, a = sampler(classes, family), shapes().detach()
    torch.manual_seed(1)
    expected = draw(a)
    for mode in torch.inference_mode(), torch.autocast("cpu"), torch.device("meta"):
        torch.manual_seed(1)
        with mode:
            assert torch.equal(draw(a), expected)


def test_layouts_types_and_empty_sizes(classes):
    a = torch.full([200, 300], 2.5)
    for view in a.T, a[::2, 1::3], a[:1].expand(90, 300), (-a)._neg_view():
        x = classes.Gamma(view, torch.tensor(2)).sample()
        assert x.shape == view.shape and follows(x, LAWS["gamma"])
    mixed = classes.Gamma(a, torch.ones(300, dtype=torch.float64))
    assert mixed.sample().dtype == torch.float64
    assert mixed.sample([0]).shape == (0, 200, 300)
    assert classes.Dirichlet(torch.ones(0, 3)).sample([2]).shape == (2, 0, 3)
    assert classes.Dirichlet(torch.ones(1)).sample().item() == pytest.approx(1)
    assert classes.Beta(1, 2).sample().shape == ()


def test_a_sample_can_be_changed_in_place(classes):
    a = shapes()
    classes.Gamma(a, 2.0).rsample().mul_(3).sum().backward()
    assert averages(a.grad, 1.5)


def test_a_fixed_concentration_is_not_needed_again(classes):
    with torch.inference_mode():
        inferred = torch.tensor(2.5)
    changed, rate = torch.tensor(2.5), torch.tensor(2.0, requires_grad=True)
    x = sum(classes.Gamma(a, rate).rsample() for a in (inferred, changed))
    changed += 1
    torch.testing.assert_close(torch.autograd.grad(x, rate)[0], -x / 2)


def test_log_prob_of_its_own_samples_is_finite(classes):
    sparse = torch.full([200_000], 0.05)
    for distribution in (
        classes.Gamma(sparse, 1.0),
        classes.Gamma(sparse, 1e6),
        classes.Beta(sparse, sparse),
        classes.Dirichlet(sparse.view(-1, 4)),
    ):
        assert distribution.log_prob(distribution.sample()).isfinite().all()


def test_a_distribution_is_one_of_pytorchs(classes):
    D, ones = torch.distributions, torch.ones(3)
    for name, parameters in [
        ("Gamma", [ones, ones]),
        ("Beta", [ones, ones]),
        ("Dirichlet", [ones]),
    ]:
        made = getattr(classes, name)(*parameters)
        other = getattr(D, name)(*(p * 2 for p in parameters))
        assert D.kl_divergence(made, other).min() > 0
        for twin in pickle.loads(pickle.dumps(made)), copy.deepcopy(made):
            assert type(twin.expand([2, 3])) is type(made)
            assert twin.expand([2, 3]).sample([4]).shape[:3] == (4, 2, 3)
    weights = D.Categorical(ones)
    mixture = D.MixtureSameFamily(weights, classes.Gamma(ones * 2.5, 2.0))
    assert follows(mixture.sample([20_000]), LAWS["gamma"])
    logs = D.TransformedDistribution(classes.Gamma(2.5, 2.0), D.ExpTransform().inv)
    assert follows(logs.rsample([20_000]).exp(), LAWS["gamma"])

    class Subclass(classes.Gamma):
        def rsample(self, sample_shape=(), generator=None):
            return -super().rsample(sample_shape)

    assert Subclass(1.0, 1.0).sample() < 0


def test_large_draws_in_a_loaders_workers(classes):
    class Draws(torch.utils.data.Dataset):
        def __len__(self):
            return 2

        def __getitem__(self, _):
            return classes.Gamma(2.5, 2.0).sample([3_000_000])[-20_000:].clone()

    Draws()[0]
    loader = torch.utils.data.DataLoader(
        Draws(), num_workers=2, multiprocessing_context="fork", timeout=240
    )
    first, second = loader
    assert not torch.equal(first, second)
    assert follows(torch.cat([first, second]), LAWS["gamma"])


def test_the_statistical_tests_reject_a_wrong_sampler():
    torch.manual_seed(0)
    x = gammad.torch.Gamma(2.6, 2.0).sample([20_000])
    assert not follows(x, LAWS["gamma"]) and not averages(x, 1.25)
