"""rng.numpy(), and NumPy's generators as seeds."""

import copy
import inspect
import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gammad
import numpy as np
import pytest
import scipy.stats
from philox import PhiloxWords

# NumPy's names and values for each distribution that it may share with gammad.
CALLS = {
    "gamma": {"shape": 2.5, "scale": 3},
    "standard_gamma": {"shape": 2.5},
    "exponential": {"scale": 3},
    "chisquare": {"df": 2.5},
    "beta": {"a": 2.5, "b": 3},
    "dirichlet": {"alpha": [2.5, 3]},
    "standard_t": {"df": 2.5},
    "f": {"dfnum": 2.5, "dfden": 3},
    "noncentral_chisquare": {"df": 2.5, "nonc": 3},
    "normal": {"loc": 2.5, "scale": 3},
    "uniform": {"low": 2.5, "high": 3},
    "poisson": {"lam": 2.5},
    "negative_binomial": {"n": 2.5, "p": 0.3},
    "binomial": {"n": 25, "p": 0.3},
    "multinomial": {"n": 25, "pvals": [0.3, 0.7]},
    "random": {},
    "standard_normal": {},
    "standard_exponential": {},
}
SHARED = sorted(
    name
    for name in set(dir(gammad.Generator)) & set(dir(np.random.Generator)) - {"spawn"}
    if not name.startswith("_")
)


@pytest.fixture
def rng():
    return gammad.default_rng(42)


@pytest.mark.parametrize("name", SHARED)
def test_a_shared_distribution_is_ours_with_numpys_signature(rng, name):
    twin, named = gammad.default_rng(42), CALLS[name]
    ours, method = getattr(twin, name), getattr(rng.numpy(), name)
    assert np.array_equal(method(*named.values(), (2, 3)), ours(**named, size=(2, 3)))
    assert np.array_equal(one := method(**named), ours(**named))
    assert type(one) is type(getattr(np.random.default_rng(), name)(**named))
    assert list(inspect.signature(method).parameters)[: len(named) + 1] == [
        *named,
        "size",
    ]
    assert rng.position == twin.position
    with pytest.raises(TypeError, match="log"):
        method(**named, log=True)


def test_numpy_answers_for_what_ours_refuse(rng):
    theirs = rng.numpy()
    assert theirs.gamma(0, 1) == theirs.gamma(1, 0) == theirs.exponential(0) == 0
    assert np.isnan(theirs.normal(np.nan))
    before = rng.position
    with pytest.raises(ValueError, match="shape < 0"):
        theirs.gamma(-1)
    assert rng.position == before
    u = gammad.default_rng(position=before).random(5)
    np.testing.assert_allclose(
        theirs.standard_exponential(5, method="inv"), -np.log1p(-u)
    )
    # The last category takes whatever the others leave.
    assert theirs.multinomial(10**6, [0.2, 0.2])[1] == pytest.approx(8e5, abs=2400)


def halves(count, offset):
    """From the specification: the upper 32 bits of the uniform family's words."""
    seed, stream = PhiloxWords(42, 0, 9).draw(255)
    return [PhiloxWords(seed, stream, offset + i).shared(0) >> 32 for i in range(count)]


@pytest.mark.parametrize("offset", [0, 509, 2**40 + 255])
def test_the_bits_are_those_of_the_specification(offset):
    rng, h = gammad.default_rng(42, offset=offset), halves(9, offset)
    theirs = rng.numpy()
    assert theirs.integers(2**32, size=3, dtype=np.uint32).tolist() == h[:3]
    words = [h[i] << 32 | h[i + 1] for i in (3, 5, 7)]
    assert theirs.bit_generator.random_raw(3).tolist() == words
    plain = np.random.Generator(theirs.bit_generator).random(1000)
    assert np.array_equal(plain, gammad.default_rng(42, offset=offset + 9).random(1000))
    assert f"offset={offset + 1009} " in rng.position


def mixed(theirs):
    return [
        theirs.integers(6, size=3, dtype=np.uint32).tolist(),
        theirs.gamma(2.5, 2),
        theirs.permutation(9).tolist(),
        theirs.choice(5, 2, p=[0.1, 0.2, 0.3, 0.2, 0.2]).tolist(),
        theirs.weibull(2),
    ]


def test_one_position_is_the_whole_checkpoint(rng):
    theirs = rng.numpy()
    first = mixed(theirs)
    position, state = rng.position, theirs.bit_generator.state
    copies = [pickle.loads(pickle.dumps(theirs)), copy.deepcopy(theirs)]
    expected = mixed(theirs)
    assert expected != first
    for other in gammad.default_rng(position=position).numpy(), *copies:
        assert mixed(other) == expected
    theirs.bit_generator.state = state
    assert rng.position == position and mixed(theirs) == expected
    with pytest.raises(ValueError, match="state must be"):
        theirs.bit_generator.state = np.random.PCG64().state


def test_a_pair_that_is_pickled_together_still_shares_its_position(rng):
    ours, theirs = pickle.loads(pickle.dumps((rng, rng.numpy())))
    assert gammad.default_rng(theirs) is ours is not rng


def test_it_spawns_as_ours_does(rng):
    twins = gammad.default_rng(42).spawn(3)
    children = rng.numpy().spawn(2) + rng.numpy().bit_generator.spawn(1)
    assert [gammad.default_rng(c).position for c in children] == [
        t.position for t in twins
    ]
    assert isinstance(children[0], np.random.Generator)


def test_threads_and_views_never_share_a_bit(rng):
    with ThreadPoolExecutor(4) as threads:
        parts = threads.map(
            lambda _: np.random.RandomState(rng.numpy().bit_generator).rand(50_000),
            range(4),
        )
    expected = gammad.default_rng(42).random(200_000)
    assert np.array_equal(np.sort(np.concatenate(list(parts))), np.sort(expected))


def put_a_word(theirs, answers):
    answers.put(int(theirs.integers(2**63)))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_an_unseeded_one_differs_in_each_child():
    theirs, context = gammad.default_rng().numpy(), multiprocessing.get_context("fork")
    theirs.integers(2)
    answers = context.SimpleQueue()
    child = context.Process(target=put_a_word, args=(theirs, answers))
    child.start()
    child.join()
    assert child.exitcode == 0
    answers.put(theirs)
    assert (
        len({answers.get(), answers.get().integers(2**63), theirs.integers(2**63)}) == 3
    )


def test_the_end_of_the_sequence_is_an_error():
    theirs = gammad.default_rng(42, offset=2**56 - 3).numpy()
    with pytest.raises((ValueError, SystemError)) as raised:
        theirs.integers(7, size=10)
    assert "offset" in str(raised.value.__cause__ or raised.value)


def test_numpys_algorithms_follow_their_laws_over_the_bits(rng):
    theirs, n = rng.numpy(), 200_000
    assert scipy.stats.kstest(theirs.lognormal(size=n), "lognorm", (1,)).pvalue > 1e-6
    low_bytes = np.bincount(theirs.integers(2**63, size=n) % 256)
    assert scipy.stats.chisquare(low_bytes).pvalue > 1e-6


@pytest.mark.parametrize(
    "make", [np.random.default_rng, np.random.MT19937, np.random.RandomState]
)
def test_numpys_generators_give_a_fresh_seed_each_time(make):
    source, twin = make(7), make(7)
    first, second = (gammad.default_rng(source, stream=3).position for _ in range(2))
    assert first != second and "stream=3" in first
    assert gammad.default_rng(twin, stream=3).position == first


def test_the_seed_is_the_next_word_of_numpys_generator():
    word = np.random.PCG64(7).random_raw()
    assert f"seed={word} " in gammad.default_rng(np.random.default_rng(7)).position


def test_importing_gammad_loads_no_optional_package():
    optional = """dask distributed jax numpyro torch pyro scipy pandas numba sklearn
        mpi4py matplotlib"""
    program = f"""
import sys
asked = set()
class Watcher:
    def find_spec(self, name, *_):
        asked.add(name.partition(".")[0])
sys.meta_path.insert(0, Watcher())
sys.path.insert(0, {str(Path(gammad.__file__).parents[1])!r})
import gammad
rng = gammad.default_rng(1)
rng.numpy().integers(5), rng.moments(2.5, size=10)
assert "gammad" in asked
print(*asked.intersection({optional.split()}), end="")
"""
    assert subprocess.check_output([sys.executable, "-c", program]) == b""
