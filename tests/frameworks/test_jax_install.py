"""gammad.jax.install(), and the samplers that it adds to gamma's."""

import inspect
import subprocess
import sys

import gammad
import gammad.jax
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.stats
from jax.sharding import AxisType, PartitionSpec
from references import averages, follows

jax.config.update("jax_num_cpu_devices", 4)

ARGUMENTS = {
    "gamma": [2.5],
    "loggamma": [2.5],
    "beta": [2.5, 0.5],
    "dirichlet": [np.array([2.5, 0.5])],
    "t": [2.5],
    "chisquare": [2.5],
    "f": [2.5, 7.0],
    "poisson": [2.5],
}
ADDED = "t", "chisquare", "f", "poisson"


@pytest.fixture
def key():
    return jax.random.key(0)


def test_it_reroutes_each_sampler_and_gives_it_back():
    theirs = {name: getattr(jax.random, name) for name in ARGUMENTS}
    assert not gammad.jax.is_installed()
    gammad.jax.install()
    gammad.jax.install()
    assert gammad.jax.is_installed()
    for name, function in theirs.items():
        assert getattr(jax.random, name) is getattr(gammad.jax, name)
        ours = inspect.signature(getattr(gammad.jax, name))
        assert list(ours.parameters) == list(inspect.signature(function).parameters)
    gammad.jax.uninstall()
    gammad.jax.uninstall()
    assert not gammad.jax.is_installed()
    assert theirs == {name: getattr(jax.random, name) for name in ARGUMENTS}


def test_a_compiled_function_follows_a_with(key):
    draw = jax.jit(lambda key: jax.random.poisson(key, 1e6))
    theirs = draw(key)
    with pytest.raises(ZeroDivisionError), gammad.jax.install():
        with gammad.jax.install():
            assert draw(key) == gammad.jax.poisson(key, 1e6) != theirs
        assert gammad.jax.is_installed()
        raise ZeroDivisionError
    assert not gammad.jax.is_installed() and draw(key) == theirs


SPAWNING = """
import multiprocessing, sys
def check():
    import jax
    sys.exit(not jax.random.gamma.__module__.startswith("gammad"))
if __name__ == "__main__":
    import gammad.jax
    with gammad.jax.install():
        worker = multiprocessing.get_context("spawn").Process(target=check)
        worker.start()
    worker.join()
    sys.exit(worker.exitcode)
"""


def test_a_spawned_worker_inherits_it(tmp_path):
    (script := tmp_path / "spawning.py").write_text(SPAWNING)
    subprocess.run([sys.executable, script], check=True)


@pytest.mark.parametrize(
    "name, arguments, law",
    [
        ("t", [2.5], scipy.stats.t(2.5)),
        ("t", [0.1], scipy.stats.t(0.1)),
        ("t", [np.inf], scipy.stats.norm()),
        ("chisquare", [0.7], scipy.stats.chi2(0.7)),
        ("f", [3.0, 3.0], scipy.stats.f(3, 3)),
        ("f", [0.5, 9.0], scipy.stats.f(0.5, 9)),
    ],
)
def test_the_samples_follow_their_law(key, name, arguments, law):
    assert follows(getattr(gammad.jax, name)(key, *arguments, (100_000,)), law)


def test_the_gradients_are_those_of_the_moments(key):
    def slopes(function, df):
        return jax.grad(lambda a: function(a).sum())(jnp.full(400_000, df))

    assert averages(slopes(lambda a: gammad.jax.chisquare(key, a), 3.0), 1)
    # Both have the mean df / (df - 2).
    assert averages(slopes(lambda a: gammad.jax.t(key, a) ** 2, 12.0), -2 / 100)
    assert averages(slopes(lambda a: gammad.jax.f(key, 5.0, a), 12.0), -2 / 100)


@pytest.mark.parametrize("lam", [0.3, 40.0, 1e9])
def test_counts_are_a_generators_for_the_keys_seed(key, lam):
    low, high = map(int, jax.random.bits(key, (2,), jnp.uint32))
    expected = gammad.default_rng(low + (high << 32)).poisson(np.float32(lam), 999)
    found = gammad.jax.poisson(key, lam, (999,))
    assert found.dtype == jnp.int32 and np.array_equal(found, expected)


def test_poisson_at_its_limits(key):
    lam = jnp.array([0, -1, np.nan, 1e12, np.inf])
    assert gammad.jax.poisson(key, lam).tolist() == [0, -1, -1, 2**31 - 1, 2**31 - 1]
    assert gammad.jax.poisson(key, 1000, dtype=jnp.int8) == 127
    with jax.enable_x64():
        assert abs(gammad.jax.poisson(key, 1e12) - 10**12) < 6e6
    with pytest.raises(ValueError, match="dtype is bool"):
        gammad.jax.poisson(key, 1.0, dtype=bool)
    count = gammad.jax.poisson(key, 30.0)
    assert jax.grad(lambda lam: lam * gammad.jax.poisson(key, lam))(30.0) == count


@pytest.mark.parametrize("name", ADDED)
def test_vmap_and_shard_map_give_what_a_loop_does(key, name):
    def draw(key, a):
        return getattr(gammad.jax, name)(key, a, *ARGUMENTS[name][1:], (3,))

    keys, a = jax.random.split(key), jnp.array([2.5, 30])
    expected = np.stack([draw(*pair) for pair in zip(keys, a, strict=True)])
    np.testing.assert_allclose(jax.jit(jax.vmap(draw))(keys, a), expected, rtol=1e-6)
    mesh, spec = jax.make_mesh((2,), ("i",), (AxisType.Auto,)), PartitionSpec("i")
    sharded = jax.shard_map(jax.vmap(draw), mesh=mesh, in_specs=spec, out_specs=spec)
    np.testing.assert_allclose(jax.jit(sharded)(keys, a), expected, rtol=1e-6)


@pytest.mark.parametrize("name", ADDED[:3])
def test_dtypes_and_broadcasting(key, name):
    first, *rest = ARGUMENTS[name]
    x = getattr(gammad.jax, name)(key, np.full(3, first), *rest, (2, 3), jnp.bfloat16)
    assert (x.shape, x.dtype) == ((2, 3), jnp.bfloat16)
    assert jnp.isnan(getattr(gammad.jax, name)(key, -1.0, *rest))
