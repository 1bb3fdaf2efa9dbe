"""gammad.jax on the CPU."""

import functools
import importlib
import inspect
import itertools
import re
from types import SimpleNamespace

import gammad
import gammad.jax
import jax
import jax.numpy as jnp
import mpmath
import numpy as np
import pytest
import references
import scipy.special
import scipy.stats
from jax.sharding import AxisType, NamedSharding, PartitionSpec
from references import averages, follows

jax.config.update("jax_num_cpu_devices", 4)

# Each takes a module, a key and one parameter, and has a law where that is 0.7.
CALLS = {
    "gamma": lambda m, key, a, *rest, **named: m.gamma(key, a, *rest, **named),
    "loggamma": lambda m, key, a, *rest, **named: m.loggamma(key, a, *rest, **named),
    "beta": lambda m, key, a, *rest, **named: m.beta(key, a, 2, *rest, **named),
    "dirichlet": lambda m, key, a, *rest, **named: m.dirichlet(
        key, jnp.stack(jnp.broadcast_arrays(a, 0.5, 1.5), -1), *rest, **named
    )[..., 0],
}
LAWS = {"gamma": scipy.stats.gamma(0.7), "loggamma": scipy.stats.loggamma(0.7)}
LAWS["beta"] = LAWS["dirichlet"] = scipy.stats.beta(0.7, 2)
SLOPES = {"gamma": 1, "loggamma": scipy.special.polygamma(1, 0.7)}
SLOPES["beta"] = SLOPES["dirichlet"] = 2 / 2.7**2


@pytest.fixture
def key():
    return jax.random.key(0)


@pytest.fixture(params=CALLS)
def name(request):
    return request.param


@pytest.fixture
def draw(name):
    return lambda *arguments, **named: CALLS[name](gammad.jax, *arguments, **named)


@pytest.fixture
def x64():
    with jax.enable_x64():
        yield


def test_signatures_shapes_and_types_are_jaxs(name, draw, key):
    ours, theirs = (
        inspect.signature(getattr(m, name)) for m in (gammad.jax, jax.random)
    )
    assert list(ours.parameters) == list(theirs.parameters)
    column = jnp.ones((3, 1))
    for arguments in (
        (2,),
        (column,),
        (column, [2, 3, 4]),
        (1, (0,)),
        (1, (), "float16"),
    ):
        x = draw(key, *arguments)
        like = jax.eval_shape(lambda a=arguments: CALLS[name](jax.random, key, *a))
        assert (x.shape, x.dtype) == (like.shape, like.dtype)
    for arguments in (column, (4,)), (column, (2, 4)), (1, (), int):
        with pytest.raises(ValueError):
            draw(key, *arguments)
    with pytest.raises(ValueError, match="single key"):
        draw(jax.random.split(key), 1.0)
    assert jnp.isnan(draw(key, jnp.array([1, -1, jnp.nan]))).tolist() == [0, 1, 1]


def test_any_kind_of_key_gives_the_right_law(name, draw, key):
    for other in key, jax.random.key(0, impl="rbg"):
        assert follows(draw(other, 0.7, (20_000,)), LAWS[name])
    assert draw(jax.random.PRNGKey(0), 0.7) == draw(key, 0.7)
    assert draw(jax.random.key(1), 0.7) != draw(key, 0.7)


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16", "bfloat16"])
def test_the_samples_are_the_engines(dtype, key, x64):
    """Also where they are subnormal, which XLA's threads would flush to zero."""
    seed = int(np.asarray(jax.random.bits(key, (2,), "uint32")).view("uint64")[0])
    a, size = np.array([2.0**-9, 0.5, 40]), (3000, 3)

    def own(method, *parameters, **options):
        call = getattr(gammad.default_rng(seed), method)
        return call(*parameters, dtype=dtype, **options).tobytes()

    ours = gammad.jax
    for x, expected in [
        (ours.gamma(key, a, size, dtype), own("gamma", a, size=size)),
        (ours.loggamma(key, a, size, dtype), own("gamma", a, size=size, log=True)),
        (ours.beta(key, a, 2, size, dtype), own("beta", a, 2, size=size)),
        (ours.dirichlet(key, a, (3000,), dtype), own("dirichlet", a, size=3000)),
    ]:
        assert np.asarray(x).tobytes() == expected


def test_jit_scan_and_vmap_equal_a_loop(draw, key):
    keys, a = jax.random.split(key, 3), jnp.array([[0.5, 2], [1, 3], [9, 0.1]])

    def one(key, a):
        return draw(key, a, (4, 2))

    table = np.array([[one(k, row) for row in a] for k in keys])
    diagonal = table[range(3), range(3)]
    assert np.array_equal(jax.jit(one)(keys[0], a[0]), table[0, 0])
    assert np.array_equal(jax.vmap(one, (0, 1))(keys, a.T), diagonal)
    nested = jax.vmap(jax.vmap(one, (None, 0)), (0, None))
    assert np.array_equal(nested(keys, a), table)
    assert nested(keys[:0], a).shape == (0, 3, 4, 2)
    _, scanned = jax.lax.scan(lambda _, pair: (0, one(*pair)), 0, (keys, a))
    assert np.array_equal(scanned, diagonal)


def test_gradients_average_to_the_derivative_of_the_mean(name, draw, key):
    a = jnp.full(50_000, 0.7)
    reverse = jax.jit(jax.grad(lambda a: draw(key, a).sum()))(a)
    assert averages(reverse, SLOPES[name])
    _, forward = jax.jvp(lambda a: draw(key, a, (50_000,)), [0.7], [1.0])
    np.testing.assert_allclose(forward, reverse, rtol=1e-4, atol=1e-6)
    keys = jax.random.split(key, a.size)
    assert averages(jax.vmap(jax.grad(draw, 1))(keys, a), SLOPES[name])

    def scanned(a):
        return jax.lax.scan(lambda _, pair: (0, draw(*pair)), 0, (keys, a))[1].sum()

    assert averages(jax.grad(scanned)(a), SLOPES[name])


@pytest.mark.parametrize("a, b", [(0.02, 0.01), (3, 0.5), (0.3, 200)])
def test_both_of_betas_gradients(a, b, key):
    def loss(a, b):
        return jnp.square(gammad.jax.beta(key, a, b)).sum()

    by_a, by_b = jax.grad(loss, (0, 1))(*(jnp.full(400_000, float(v)) for v in (a, b)))
    moment = a * (a + 1) / (a + b) / (a + b + 1)
    shared = -1 / (a + b) - 1 / (a + b + 1)
    assert averages(by_a, moment * (1 / a + 1 / (a + 1) + shared))
    assert averages(by_b, moment * shared)


def test_gammas_gradients_are_exact(key, x64):
    a = jnp.array([1e-4, 0.05, 1, 2.5, 2000])
    logs, by_log = jax.jvp(lambda a: gammad.jax.loggamma(key, a), [a], [jnp.ones(5)])
    by_value = jax.grad(lambda a: gammad.jax.gamma(key, a).sum())(a)
    for i, x in enumerate(map(mpmath.exp, logs.tolist())):
        slope = references.slope(x, a[i].item())
        assert by_log[i].item() == pytest.approx(float(slope / x), rel=1e-11)
        assert by_value[i].item() == pytest.approx(float(slope), rel=1e-11, abs=1e-300)


@pytest.mark.parametrize("name", ["gamma", "beta", "dirichlet"])
def test_gradients_stay_finite_at_tiny_parameters(draw, key):
    a = jnp.array([1e-30, 1e-10, 1e-3] * 100)
    assert jnp.isfinite(jax.grad(lambda a: draw(key, a).sum())(a)).all()


def test_sharding_changes_no_sample(draw, key):
    a, split = jnp.linspace(0.5, 4, 8), PartitionSpec("x")

    def slopes(a):
        return jax.grad(lambda a: draw(key, a).sum())(a)

    expected, expected_slopes = draw(key, a), slopes(a)
    for kind in AxisType.Auto, AxisType.Explicit:
        mesh = jax.make_mesh((2,), ("x",), (kind,))
        with jax.set_mesh(mesh):
            spread = jax.device_put(a, NamedSharding(mesh, split))
            assert np.array_equal(jax.jit(draw)(key, spread), expected)
            np.testing.assert_allclose(jax.jit(slopes)(spread), expected_slopes, 1e-5)

    keys = jax.random.split(key)
    each = np.concatenate([draw(k, 0.7, (4,)) for k in keys])
    total = sum(jax.grad(lambda a, k=k: draw(k, a, (4,)).sum())(0.7) for k in keys)
    with jax.set_mesh(mesh):
        assert draw(key, 0.7, (8,), out_sharding=split).sharding.spec[0] == "x"
        mapped = jax.shard_map(lambda k, a: draw(k[0], a, (4,)), out_specs=split)
        keys = jax.device_put(keys, NamedSharding(mesh, split))
        assert np.array_equal(mapped(keys, jnp.array(0.7)), each)
        found = jax.grad(lambda a: mapped(keys, a).sum())(0.7)
        np.testing.assert_allclose(found, total, 1e-5)


def made_in_parts(function, *arguments, **options):
    """The result, and the dimensions that each call of the engine has on a device."""
    compiled = jax.jit(function, **options).lower(*arguments).compile()
    calls = re.findall(r'f32\[(.*?)\].*custom_call_target="gammad"', compiled.as_text())
    return np.asarray(compiled(*arguments)), set(calls)


@pytest.mark.parametrize(
    "spec, part",
    [(("x", "y"), "4,3"), ((None, "y"), "8,3"), ((("y", "x"),), "2,6"), ((), "8,6")],
)
def test_each_device_makes_its_own_part_with_the_same_samples(spec, part, key):
    mesh = jax.make_mesh((2, 2), ("x", "y"), (AxisType.Auto,) * 2)
    sharding = NamedSharding(mesh, PartitionSpec(*spec))
    column, row = jnp.linspace(0.5, 4, 8)[:, None], jnp.linspace(0.5, 4, 6)
    for function, its_part in [
        (lambda k: gammad.jax.gamma(k, 0.7, (8, 6)), part),
        (lambda k: gammad.jax.beta(k, column, row), part),
        (lambda k: gammad.jax.dirichlet(k, column * row[:3], (6, 8)).swapaxes(0, 1), 0),
        (lambda k: gammad.jax.dirichlet(k, row[:3], (8, 6)), f"{part},3"),
        (
            lambda k: jax.vmap(gammad.jax.gamma, (0, None))(
                jax.random.split(k, 8), row
            ),
            part,
        ),
    ]:
        x, parts = made_in_parts(function, key, out_shardings=sharding)
        assert np.array_equal(x, function(key)) and (
            not its_part or parts == {its_part}
        )


def test_a_gradient_on_explicit_axes_is_made_in_parts_and_a_row_is_never_cut(key):
    def slopes(a):
        return jax.grad(lambda a: gammad.jax.gamma(key, a).sum())(a)

    def rows(a):
        return gammad.jax.dirichlet(key, a)

    a, keys = jnp.linspace(0.5, 4, 8), jax.random.split(key, 8)
    each = jax.vmap(gammad.jax.gamma)
    cases = (slopes, [a], "2"), (rows, [a], "8"), (each, [keys, a], "2")
    for function, arguments, part in cases:
        expected = function(*arguments)
        with jax.set_mesh(jax.make_mesh((4,), ("x",), (AxisType.Explicit,))):
            spread = jax.device_put(arguments, PartitionSpec("x"))
            x, parts = made_in_parts(function, *spread)
        assert np.array_equal(x, expected) and parts == {part}


def test_two_sharded_calls_differ_in_more_than_their_callbacks(key):
    """JAX's persistent cache can be told to ignore those."""
    whole = NamedSharding(
        jax.make_mesh((4,), ("x",), (AxisType.Auto,)), PartitionSpec()
    )

    def text(log):
        def draw(seed, a):
            return gammad.jax._calls.call("gamma", (8,), "f4", log, seed=seed, shape=a)

        lowered = jax.jit(draw, out_shardings=whole).lower(jnp.zeros(2, "uint32"), 2.0)
        return re.sub(r'backend_config = "\d+"', "", lowered.as_text())

    assert "CustomSPMDPartitioning" in text(True) == text(True) != text(False)


def test_vmap_over_many_keys_is_one_call_with_each_keys_own_samples(key):
    keys, a = jax.random.split(key, 5000), jnp.linspace(-0.01, 9, 5000)
    x, parts = made_in_parts(jax.vmap(gammad.jax.gamma), keys, a)
    _, loop = jax.lax.scan(lambda _, two: (0, gammad.jax.gamma(*two)), 0, (keys, a))
    assert parts == {"5000"} and np.array_equal(x, loop, equal_nan=True)


def test_shards_with_one_key_and_their_own_parameters_differ(name, draw, key):
    mesh, split = jax.make_mesh((2,), ("x",)), PartitionSpec("x")
    with jax.set_mesh(mesh):
        a = jax.device_put(jnp.full((2, 10_000), 0.7), NamedSharding(mesh, split))
        mapped = jax.shard_map(lambda a: draw(key, a), out_specs=split)
        x, slopes = map(np.asarray, jax.jit(lambda a: jax.jvp(mapped, [a], [a]))(a))
    assert (x[0] == x[1]).mean() < 0.001 and follows(x, LAWS[name])
    assert averages(slopes.ravel(), 0.7 * SLOPES[name])


def test_the_hessian_of_a_mean_square(key):
    def squares(a):
        return jnp.square(gammad.jax.gamma(key, a, (100_000,)))

    def mean(a):
        return squares(a).mean()

    each = jax.jit(jax.jacfwd(jax.jacfwd(squares)))(2.5)
    assert averages(each, 2)
    for twice in jax.hessian(mean), jax.grad(jax.grad(mean)):
        np.testing.assert_allclose(jax.jit(twice)(2.5), each.mean(), 1e-4)
    with pytest.raises(NotImplementedError, match="third"):
        jax.eval_shape(jax.jacfwd(jax.hessian(mean)), 2.5)


@pytest.mark.parametrize("name", ["beta", "dirichlet"])
def test_second_derivatives_of_shares_are_unbiased(draw, key):
    shares = jax.jacfwd(jax.jacfwd(lambda a: draw(key, a, (300_000,))))
    # That of the mean, a / (a + 2).
    assert averages(jax.jit(shares)(0.7), -4 / 2.7**3)


def test_a_scan_keeps_the_second_derivatives(key):
    def term(a):
        return gammad.jax.gamma(key, a) * gammad.jax.beta(key, a, 2.0)

    def scanned(a):
        return jax.lax.scan(lambda total, _: (total + term(a), 0), 0.0, length=2)[0]

    twice, once = (jax.jit(jax.hessian(f))(2.5) for f in (scanned, term))
    np.testing.assert_allclose(twice, 2 * once, 1e-4)


def test_gammas_second_derivatives_are_exact(key, x64):
    a = jnp.array([1e-3, 0.05, 1, 2.5, 300] * 2)

    def twice(function):
        def once(a):
            return jax.jvp(lambda a: function(key, a), [a], [jnp.ones_like(a)])[1]

        return jax.jit(lambda a: jax.jvp(once, [a], [jnp.ones_like(a)])[1])(a).tolist()

    logs = gammad.jax.loggamma(key, a).tolist()
    found = twice(gammad.jax.loggamma), twice(gammad.jax.gamma)
    for shape, u, by_log, by_value in zip(a.tolist(), logs, *found, strict=True):
        # The log of the CDF stays the same along the sample's path.
        def level(u, a):
            return mpmath.log(references.cdf(mpmath.exp(u), a))

        def part(*orders, at=(u, shape)):
            return mpmath.diff(level, at, orders)

        first = -part(0, 1) / part(1, 0)
        second = part(0, 2) + 2 * part(1, 1) * first + part(2, 0) * first**2
        second /= -part(1, 0)
        assert by_log == pytest.approx(float(second), rel=1e-9)
        expected = mpmath.exp(u) * (second + first**2)
        assert by_value == pytest.approx(float(expected), rel=1e-7, abs=1e-300)


def test_over_a_grid_ours_answers_wherever_jaxs_does(name, key):
    @functools.partial(jax.jit, static_argnums=0)
    def outcome(module, a, b):
        def draw(a, b):
            if name == "dirichlet":
                rows = jnp.stack([a, b], -1)
                return module.dirichlet(key, rows, None, a.dtype)[..., 0]
            parameters = (a, b) if name == "beta" else (a,)
            return getattr(module, name)(key, *parameters, None, a.dtype)

        x, pull = jax.vjp(draw, a, b)
        return jnp.stack([x, *pull(jnp.ones_like(x))])

    for dtype in "float32", "float16", "bfloat16":
        tiny, most = float(jnp.finfo(dtype).tiny), float(jnp.finfo(dtype).max)
        # JAX's own gradient does not end at a huge finite shape.
        edges = [0, tiny, tiny**0.5, 0.01, 1, 30, 6e4, np.inf]
        points = np.array(list(itertools.product(edges, repeat=2)))
        grid = points.T[..., None].repeat(8, -1)
        theirs = np.array(outcome(jax.random, *jnp.asarray(grid, "float32")), float)
        ours = np.array(outcome(gammad.jax, *jnp.asarray(grid, dtype)), float)
        answered = ~np.isnan(theirs[0]).any(-1)
        assert points[answered & np.isnan(ours[0]).any(-1)].tolist() == []
        limit = answered & np.isin(points[:, 0], [0, np.inf])
        assert limit.any() and np.array_equal(ours[0, limit], theirs[0, limit])
        sound = (abs(theirs) < most**0.5).all((0, 2))
        assert sound.sum() >= 8
        assert points[sound & ~np.isfinite(ours).all((0, 2))].tolist() == []


def test_the_rest_of_gammad_refuses_a_tracer():
    for call in (
        lambda a: gammad.special.gamma_cdf(50.0, a, upper=True, log=True),
        lambda a: gammad.default_rng(1).gamma(a),
    ):
        with pytest.raises(jax.errors.TracerArrayConversionError):
            jax.grad(call)(2.0)


def test_a_malformed_call_is_an_error():
    call = jax.ffi.ffi_call("gammad", jax.ShapeDtypeStruct((3,), "float32"))
    seed, ones = jnp.zeros(2, "uint32"), jnp.ones(3)
    for arrays, attributes, message in [
        ((seed, ones), {"name": "cauchy"}, "cauchy"),
        ((seed, ones), {"log": 1}, "string attribute log"),
        ((seed,), {}, "a name for each operand"),
        ((seed[:1], ones), {}, "two uint32"),
        ((seed, ones.astype(int)), {}, "dtype must be"),
        ((seed, jnp.ones(4)), {}, "shape"),
    ]:
        usual = {"name": "gamma", "operands": "seed,shape", "log": "false"}
        with pytest.raises(Exception, match=f"gammad: .*{message}"):
            call(*arrays, **usual | attributes).block_until_ready()


def test_each_gpu_is_prepared_while_a_function_is_traced(monkeypatch):
    calls, prepared = gammad.jax._calls, []

    def prepare(device, name):
        prepared.append((device, name))
        gammad.prepare(device, name)  # It fails here, which the CPU's work survives.

    gpus = [SimpleNamespace(platform="gpu", local_hardware_id=i) for i in (0, 3)]
    monkeypatch.setattr(jax, "local_devices", lambda: gpus)
    monkeypatch.setattr(calls, "prepare", prepare)
    calls._prepare.cache_clear()
    jax.clear_caches()
    jax.make_jaxpr(jax.grad(lambda a: gammad.jax.gamma(jax.random.key(0), a)))(2.0)
    names = "gamma", "gamma_shape_gradient"
    assert set(prepared) == {(f"cuda:{i}", name) for i in (0, 3) for name in names}


def test_an_old_jax_is_refused_and_a_nightly_is_not(monkeypatch):
    for version in "0.10.0.dev20260101", "0.12.1", "1.0.0":
        monkeypatch.setattr(jax, "__version__", version)
        importlib.reload(gammad.jax._check_version)
    monkeypatch.setattr(jax, "__version__", "0.9.2")
    with pytest.raises(ImportError, match=r"JAX 0\.10 or later, and this is 0\.9\.2"):
        importlib.reload(gammad.jax._check_version)


def test_either_method_is_exact(key):
    exact = gammad.jax.gamma(key, 0.5, (9,))
    assert np.array_equal(gammad.jax.gamma(key, 0.5, (9,), method="approximate"), exact)
    with pytest.raises(ValueError, match="method is 'fast'"):
        gammad.jax.beta(key, 1, 2, method="fast")
