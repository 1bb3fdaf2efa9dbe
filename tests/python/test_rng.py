"""gammad.default_rng, which needs no daemon."""

import copy
import os
import pickle
import signal
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import gammad
import numpy as np
import pytest
from gammad import default_rng
from harness import BUILD, PATIENCE, environment
from philox import PhiloxWords


def script(text, **env):
    result = subprocess.run(
        [sys.executable, "-c", "import os, gammad, numpy as np\n" + text],
        env=environment(PYTHONPATH=BUILD / "python", **env),
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_draws_of_any_size_are_the_daemons(daemon):
    expected = daemon.sample(shape=0.7, rate=3, seed=9, stream=4, count=1_100_000)
    rng, parts = default_rng(9, stream=4), []
    for size in None, 0, 1, 16, 17, (), (3, 5), 2048, 65_537, np.int64(3), 1e6:
        parts.append(np.ravel(rng.gamma(0.7, rate=3, size=size)))
    made = np.concatenate(parts)
    assert np.array_equal(made, expected[: made.size])
    assert rng.position.endswith(f"offset={made.size} end")


@pytest.mark.parametrize("given", [3, 3.0, np.float32(3), np.int8(3), np.array(3.0)])
@pytest.mark.parametrize("name", ["gamma", "chisquare", "poisson"])
def test_one_value_has_numpys_type_whatever_the_parameter_is(name, given):
    ours, theirs = default_rng(1), np.random.default_rng(1)
    assert type(getattr(ours, name)(given)) is type(getattr(theirs, name)(given))


MASKED = np.ma.array([0.1, 0.5, 0.9], mask=[False, True, False])
SHAPES = np.geomspace(0.02, 300, 24).reshape(4, 6)


@pytest.mark.parametrize(
    "shapes",
    [
        SHAPES,
        SHAPES.T,
        SHAPES[::-1, ::2],
        SHAPES[:, :1],
        SHAPES.astype("f4"),
        SHAPES.astype("f2"),
        SHAPES.astype(">f8"),
        np.arange(1, 7),
        np.broadcast_to(np.arange(1, 7), (4, 6)),
        np.frombuffer(b"." + SHAPES.tobytes(), offset=1),
        SHAPES.tolist(),
    ],
)
@pytest.mark.parametrize("rows", [None, 700])
def test_an_array_gives_what_its_elements_give_alone(shapes, rows):
    size = rows and (rows, *np.shape(shapes))
    made, alone = default_rng(2).gamma(shapes, scale=2, size=size), default_rng(2)
    each = np.broadcast_to(shapes, size or np.shape(shapes))
    assert made.shape == each.shape
    assert list(made.flat) == [alone.gamma(float(a), scale=2) for a in each.flat]


@pytest.mark.parametrize("source", ["rng", "daemon"])
def test_a_broadcast_parameter_is_not_expanded(daemon, source):
    out, rates = (
        np.empty((2000, 2000)),
        np.broadcast_to(np.arange(1, 2001), (2000, 2000)),
    )
    client = gammad.connect(daemon.address)
    tracemalloc.start()
    if source == "rng":
        default_rng(1).gamma(np.ones((2000, 1), "f4"), rate=rates, out=out)
    else:
        client.gamma(
            np.ones((2000, 1), "f4"), rate=rates, out=out, seed=1, devices="cpu"
        )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < out.nbytes / 100
    assert np.array_equal(out[0], default_rng(1).gamma(1, rate=np.arange(1, 2001)))


def test_a_bad_element_is_named_by_its_place_in_the_result_and_nothing_is_lost():
    rng, out = default_rng(1), np.zeros((3, 4, 100_000))
    with pytest.raises(ValueError, match="element 200000: shape is nan; it must be"):
        rng.gamma(np.array([[1.0], [1], [np.nan], [-1]]), out=out)
    assert not out.any() and rng.position == default_rng(1).position
    marked = rng.gamma(np.array([1, np.nan, 1]), checked=False)
    assert list(np.isnan(marked)) == [False, True, False]


@pytest.mark.parametrize(
    "call, error, message",
    [
        (lambda r: r.gamma(2, 3), TypeError, r"gamma\(shape, scale=3\)"),
        (lambda r: r.gamma(-1), ValueError, "shape is -1"),
        (lambda r: r.gamma(None), ValueError, "shape is required"),
        (lambda r: r.gamma(10**400), OverflowError, "too large"),
        (lambda r: r.gamma(1, scale=1, rate=1), ValueError, "only one"),
        (lambda r: r.gamma(1, size=-1), ValueError, "size is -1"),
        (lambda r: r.gamma(1, size=2**63), ValueError, "at most 2\\^56"),
        (lambda r: r.gamma(np.ones(3), size=2), ValueError, "broadcast"),
        (lambda r: r.gamma(1, seed=3), TypeError, "a generator has its own"),
        (lambda r: r.gamma(1, device="tpu"), ValueError, "device is 'tpu'"),
        (lambda r: r.gamma(1, out=[0.0]), TypeError, "out is a list"),
        (lambda r: default_rng(r, stream=1), ValueError, "a generator has its own"),
        (lambda r: default_rng(r, position=r.position), ValueError, "not both"),
        (lambda r: default_rng(position=r.position, stream=2), ValueError, "its own"),
        (lambda r: r.quantiles(2, [0.9], size=(99, 2)), ValueError, "is one number"),
        (lambda r: r.moments(2, size=None), ValueError, "is one number"),
        (lambda r: r.histogram(2, size=9, bins=[[0, 1]]), ValueError, "bins is"),
        (lambda r: r.histogram(2, size=9, bins=MASKED), ValueError, "masked"),
        (lambda r: r.quantiles(2, MASKED, size=9), ValueError, "masked"),
        (lambda r: r.gamma(np.uint16([16256])), ValueError, "bits of bfloat16"),
        (lambda r: r.spawn(2**40), ValueError, "the most at once"),
    ],
)
def test_bad_input_is_named(call, error, message):
    rng = default_rng(1)
    with pytest.raises(error, match=message):
        call(rng)
    assert rng.position == default_rng(1).position


def test_children_follow_the_algorithms_page_and_are_independent():
    parent = default_rng(5, stream=6)
    children = parent.spawn(2) + pickle.loads(pickle.dumps(parent)).spawn(1)
    for index, child in enumerate(children):
        seed, stream = PhiloxWords(5, 6, index).draw(254)
        assert child.position == default_rng(seed, stream=stream).position
    draws = [rng.gamma(2 + i, size=10**5) for i, rng in enumerate([parent, *children])]
    assert np.abs(np.corrcoef(draws) - np.eye(4)).max() < 5 / 10**2.5


def test_seeds_copies_and_positions():
    assert default_rng().position != default_rng().position
    assert (
        default_rng([1, 2]).position
        == default_rng(np.random.SeedSequence([1, 2])).position
    )
    assert default_rng(2**100).position != default_rng(2**101).position
    rng = default_rng(np.uint8(3))
    rng.gamma(1, size=5)
    others = copy.deepcopy(rng), default_rng(position=rng.position)
    assert default_rng(rng) is rng and {r.gamma(2) for r in others} == {rng.gamma(2)}


def test_summaries_take_the_next_samples(daemon):
    for rng in default_rng(7), gammad.connect(daemon.address).generator(7):
        first, second = default_rng(7).gamma(2.5, size=(2, 600_000))
        assert (
            rng.moments(2.5, size=600_000).mean
            == daemon.moments(shape=2.5, seed=7, count=first.size)["mean"]
        )
        counts = rng.histogram(2.5, size=600_000, bins=[0, 1, 3]).counts
        assert list(counts) == list(np.histogram(second, [0, 1, 3])[0])


def test_threads_take_each_sample_once():
    rng, sizes = default_rng(8), [None, 5, 9000, 300_000] * 12
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda n: np.ravel(rng.gamma(2, size=n)), sizes))
    made = np.sort(np.concatenate(parts))
    assert np.array_equal(made, np.sort(default_rng(8).gamma(2, size=made.size)))


def test_a_forked_child_draws_whatever_its_parent_is_doing(daemon):
    script(
        """
import threading
client, stop = gammad.connect(), threading.Event()
rngs = gammad.default_rng(1), client.generator(1)
def work():
    while not stop.is_set():
        for rng in rngs:
            rng.gamma(2, size=400_000), rng.moments(2, size=1000), rng.spawn(1)
threads = [threading.Thread(target=work) for _ in range(2)]
for thread in threads:
    thread.start()
for rng in rngs * 10:
    if (child := os.fork()) == 0:
        same = gammad.default_rng(position=rng.position)
        os._exit(not np.array_equal(*(r.gamma(0.5, size=10**6) for r in (rng, same))))
    assert os.waitpid(child, 0)[1] == 0
stop.set()
""",
        GAMMAD_SERVER=daemon.address,
    )


IN_CHILDREN = """
import multiprocessing, os, gammad

def report(rng, results):
    results.put(rng.gamma(2.0))

def report_with_a_grandchild(rng, results):
    child = os.fork()
    report(rng, results)
    os.waitpid(child, 0) if child else os._exit(0)

if __name__ == "__main__":
    context = multiprocessing.get_context("{method}")
    rng, results = {generator}, context.SimpleQueue()
    for _ in range(2):
        context.Process(target=report_with_a_grandchild, args=(rng, results)).start()
    print(len({{results.get() for _ in range(4)}} | {{rng.gamma(2.0)}}))
"""


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize(
    "generator, distinct",
    [
        ("gammad.default_rng()", 5),
        ("gammad.default_rng(stream=3).spawn(2)[1]", 5),
        ("gammad.connect().generator()", 5),
        ("gammad.default_rng(1)", 1),
        ("gammad.default_rng(position=gammad.default_rng().position)", 1),
    ],
)
def test_other_processes_replay_only_a_generator_that_was_seeded(
    daemon, tmp_path, method, generator, distinct
):
    path = tmp_path / "main.py"
    path.write_text(IN_CHILDREN.format(method=method, generator=generator))
    command = f"import sys; os.execv(sys.executable, [sys.executable, {str(path)!r}])"
    assert int(script(command, GAMMAD_SERVER=daemon.address)) == distinct


def test_the_pickle_of_a_generator_that_nobody_seeded_is_a_checkpoint():
    rng = default_rng()
    assert pickle.loads(pickle.dumps(rng)).gamma(2) == rng.gamma(2)


def test_a_lack_of_memory_on_any_thread_is_an_error():
    printed = script(
        """
import resource
alpha, rng = np.ones(2**24), gammad.default_rng(1)
rng.dirichlet(alpha[:200], size=5000)
used = int(open("/proc/self/statm").read().split()[0]) * 4096
# Room for a copy of alpha and a thread, but not for two rows' scratch.
resource.setrlimit(resource.RLIMIT_AS, (used + 300 * 2**20,) * 2)
try:
    rng.dirichlet(alpha, size=2, component=0)
except MemoryError:
    print(rng.position.split()[-2], rng.gamma(1, size=10**6).size)
"""
    )
    assert printed == "offset=5000 1000000\n"


COUNT_THREADS = """
import threading
seen, before = set(), set(os.listdir("/proc/self/task"))
{setting}
rng = gammad.default_rng(1)
drawing = threading.Thread(target=lambda: rng.gamma(0.5, size=3 * 10**7))
drawing.start()
while drawing.is_alive():
    seen.update(os.listdir("/proc/self/task"))
print(len(seen - before))
"""


@pytest.mark.parametrize(
    "setting, env, threads",
    [
        ("", {"OMP_NUM_THREADS": ""}, len(os.sched_getaffinity(0))),
        ("", {"OMP_NUM_THREADS": "1,4"}, 1),
        ("", {"GAMMAD_NUM_THREADS": 1}, 1),
        ("gammad.set_num_threads(1)", {"GAMMAD_NUM_THREADS": 2}, 1),
        ("os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])", {}, 1),
    ],
)
def test_a_large_fill_takes_the_threads_that_it_may(setting, env, threads):
    assert int(script(COUNT_THREADS.format(setting=setting), **env)) == threads


def test_ctrl_c_ends_a_long_call():
    rng = default_rng(1)
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        rng.moments(2, size=2**55)
    assert rng.position == default_rng(1).position


def test_a_client_computes_for_itself_beside_a_daemon_with_no_gpu(daemon):
    client = gammad.connect(daemon.address)
    before = daemon.metric("samples_total")
    own = client.gamma(2, size=10**6, seed=1)
    assert daemon.metric("samples_total") == before
    assert np.array_equal(own, client.gamma(2, size=10**6, seed=1, devices="cpu"))
    assert daemon.metric("samples_total") == before + 10**6
