"""gammad.jax's CDF and quantile, against mpmath."""

import functools

import jax
import jax.numpy as jnp
import mpmath
import numpy as np
import pytest
from gammad import special
from gammad.jax import gamma_cdf, gamma_quantile
from jax.sharding import AxisType, PartitionSpec
from references import TAILS, tail, tail_slopes

jax.config.update("jax_num_cpu_devices", 4)


@functools.partial(jax.jit, static_argnums=(0, 1))
def with_gradients(function, log, upper, *point):
    def at(first, a, scale):
        return function(first, a, scale=scale, upper=upper, log=log)

    return jax.value_and_grad(at, (0, 1, 2))(*point)


@pytest.mark.parametrize("point, upper, log", TAILS)
def test_the_gradients_are_exact(point, upper, log):
    by_x, by_a, by_scale = tail_slopes(point, upper, log)
    x, a, scale = map(np.float64, point)
    with jax.enable_x64():
        p, of_p = with_gradients(gamma_cdf, log, upper, x, a, scale)
        _, of_x = with_gradients(gamma_quantile, log, upper, p, a, scale)
    assert float(p) == special.gamma_cdf(x, a, scale=scale, upper=upper, log=log)
    assert [*map(float, of_p)] == pytest.approx([by_x, by_a, by_scale], 1e-10, 0)
    expected = [1 / by_x, -by_a / by_x, -by_scale / by_x]
    assert [*map(float, of_x)] == pytest.approx(expected, 1e-9, 0)


@pytest.mark.parametrize("point", [(0.75, 2.5, 0.25), (9000, 2.5, 1), (2100, 2000, 1)])
def test_f32_is_rounded_once_even_without_x64(point):
    p, found = with_gradients(gamma_cdf, True, True, *map(np.float32, point))
    assert p.dtype == found[0].dtype == jnp.float32
    expected = [float(tail(*map(mpmath.mpf, point), 1, 1)), *tail_slopes(point, 1, 1)]
    assert [*map(float, (p, *found))] == pytest.approx(expected, 2.0**-23, 0)


def test_second_derivatives_and_no_third_by_the_shape():
    def ours(v):
        return gamma_cdf(v[0], v[1], rate=v[2], upper=True, log=True)

    def exact(x, a, rate):
        return tail(x, a, 1 / rate, True, True)

    point, eye = (4, 2.5, 1.5), np.eye(3, dtype=int)
    expected = [[float(mpmath.diff(exact, point, i + j)) for i in eye] for j in eye]
    np.testing.assert_allclose(
        jax.jit(jax.hessian(ours))(jnp.array(point)), expected, 1e-6
    )
    with pytest.raises(NotImplementedError, match="no third"):
        jax.jit(jax.grad(jax.grad(jax.grad(lambda a: gamma_cdf(1.0, a)))))(2.0)


def test_the_quantile_of_a_cdf_is_the_identity_to_second_order():
    def there_and_back(v):
        options = {"rate": v[2], "upper": True, "log": True}
        return gamma_quantile(gamma_cdf(v[0], v[1], **options), v[1], **options)

    with jax.enable_x64():
        found = jax.jit(jax.hessian(there_and_back))(jnp.array([4, 2.5, 1.5]))
    np.testing.assert_allclose(found, 0, atol=1e-7)


@pytest.mark.parametrize("function", [gamma_cdf, gamma_quantile])
def test_it_broadcasts_under_vmap_scan_and_shard_map(function):
    first, a = np.float32([0.2, 0.9]), np.float32([[0.5], [3]])
    upper = np.array([True, False])

    def at(a):
        return function(first, a, rate=2, upper=upper)

    eager = getattr(special, function.__name__)
    expected = eager(first, a, rate=2, upper=upper, dtype="float32")
    mesh, spec = jax.make_mesh((2,), ("i",), (AxisType.Auto,)), PartitionSpec("i")
    slopes = []
    for way in (
        at,
        jax.vmap(at),
        lambda a: jax.lax.map(at, a),
        jax.shard_map(at, mesh=mesh, in_specs=spec, out_specs=spec),
    ):
        values, pull = jax.vjp(jax.jit(way), a)
        assert np.array_equal(values, expected)
        slopes.append(pull(jnp.ones_like(values))[0])
    near = [
        eager(first, a + h, rate=2, upper=upper).sum(1) for h in np.c_[[1e-6, -1e-6]]
    ]
    for found in slopes:
        np.testing.assert_allclose(found[:, 0], (near[0] - near[1]) / 2e-6, 1e-5)


@pytest.mark.parametrize("log", [False, True])
def test_the_ends_of_the_support_add_nothing_to_a_gradient(log):
    def at(a, rate):
        x = jnp.array([[-1], [0], [np.inf]])
        return gamma_cdf(x, a, rate=rate, upper=np.array([False, True]), log=log)

    # The density at 0 is infinite, but nobody has asked for it.
    for way in jax.jacfwd, jax.jacrev:
        assert not np.any(jax.jit(way(at, (0, 1)))(0.5, 2.0))


def test_types_and_bad_arguments():
    assert gamma_cdf(1, 2).dtype == jnp.float32
    assert gamma_cdf(jnp.ones(2, jnp.bfloat16), 2.5).dtype == jnp.bfloat16
    assert jnp.isnan(gamma_quantile(jnp.array([2, 0.5]), jnp.array([1, -1]))).all()
    with pytest.raises(ValueError, match="not both"):
        gamma_cdf(1, 2, scale=1, rate=1)
    with pytest.raises(ValueError, match="real numbers"):
        gamma_cdf(1j, 2)
