"""Seeded random models have the bits that Python gives their text, on every backend."""

import functools
import re

import gammad
import models as reference
import numpy as np
import pytest
from harness import Daemon, cuda, hip, level_zero
from random_models import DATA, DRAWS, FUNCTIONS, Writer

SEED, STREAM = 2**63 + 5, 9
# A block ends within them, and so do the low 32 bits of their indices.
OFFSET, COUNT = 2**32 - 30, 70
# A stand-in takes seconds to compile and to test each module.
FEW = [d for d in DRAWS if re.match(r"(standard_)?(gamma|normal)|poisson|random", d)]
PLAIN = [f for f in FUNCTIONS if "_" not in f]


def rows_of(made):
    return np.column_stack(list(made.values()) if isinstance(made, dict) else [made])


@functools.cache
def expected_of(text, offset=OFFSET, count=COUNT):
    """The rows up to the first scenario that fails."""
    model, rows = reference.Model(text, **DATA), []
    try:
        for i in range(offset, offset + count):
            rows.append(model.scenario(SEED, STREAM, i))
    except reference.Failure:
        pass
    return np.array(rows)


def in_process(model, offset, count):
    return gammad.default_rng(SEED, stream=STREAM, offset=offset).sample(model, count)


def check(sample, text):
    model, expected = gammad.Model(text, **DATA), expected_of(text)
    if len(expected) < COUNT:
        first = f"first in scenario {OFFSET + len(expected)}: "
        with pytest.raises(ValueError, match=first):
            sample(model, OFFSET, COUNT)
    if len(expected):
        made = rows_of(sample(model, OFFSET, len(expected)))
        assert made.tobytes() == expected.tobytes(), text
    return len(expected) == COUNT


@pytest.mark.parametrize("hazards", [False, True])
def test_in_the_callers_process(hazards):
    whole = [check(in_process, Writer(seed, hazards).text()) for seed in range(60)]
    assert 10 < sum(whole) < 50 if hazards else sum(whole) > 50


@pytest.mark.parametrize("seed", range(200, 220))
def test_whole_columns_agree_with_short_ones_and_with_python(seed):
    text, count = Writer(seed).text(), 9000
    model = gammad.Model(text, **DATA)
    made = rows_of(in_process(model, 1000, count))
    for first, size in (0, 1), (1040, 17), (4000, 700), (8990, 10):
        part = rows_of(in_process(model, 1000 + first, size))
        assert part.tobytes() == made[first : first + size].tobytes(), text
    for i in range(0, count, 997):
        assert made[i].tobytes() == expected_of(text, 1000 + i, 1).tobytes(), text


EVERY_DRAW = pytest.param(("cuda:0", cuda, True), marks=pytest.mark.extended)
# Those builds have no other backends.
SANITIZED = pytest.mark.address, pytest.mark.thread


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(("cpu", dict, True), marks=SANITIZED),
        pytest.param(("ze:0,ze:1", level_zero, False), marks=SANITIZED),
        ("cuda:0", cuda, False),
        ("hip:0", hip, False),
        EVERY_DRAW,
    ],
    ids=["cpu", "level_zero", "cuda", "hip", "every draw"],
)
def backend(request):
    """Its devices, a client, and what writes a model's text from a seed."""
    devices, env, every_draw = request.param

    def write(seed, hazards=False):
        return Writer(seed, hazards, *(() if every_draw else (FEW, PLAIN))).text()

    with Daemon(f"--devices={devices}", env=env()) as daemon:
        yield devices, gammad.connect(daemon.address, retry_for=0), write
        assert len(daemon.healthy()) == len(daemon.devices()), daemon.log


def test_in_a_daemon(backend):
    name, client, write = backend

    def sample(model, offset, count):
        where = {"seed": SEED, "stream": STREAM, "offset": offset, "devices": name}
        return client.sample(model, count, **where)

    texts = [write(seed, seed % 3 == 0) for seed in range(300, 324)]
    assert 12 < sum(check(sample, text) for text in texts) < 24


@pytest.mark.parametrize("seed", range(400, 403))
def test_summaries_are_those_of_the_samples_on_every_backend(backend, seed):
    _, client, write = backend
    text = write(seed).rsplit("\n", 1)[0] + "\n"
    model = gammad.Model(re.sub("return .*", "return a", text + "return a"), **DATA)
    where = {"seed": SEED, "stream": STREAM, "offset": 77, "size": 20_000}
    made = np.sort(in_process(model, 77, 20_000))

    def here():
        return gammad.default_rng(SEED, stream=STREAM, offset=77)

    moments, own = client.moments(model, **where), here().moments(model, size=20_000)
    assert (moments.mean, moments.variance) == (own.mean, own.variance)
    assert moments.mean == pytest.approx(made.mean(), rel=1e-12, abs=1e-12)
    assert moments.standard_error == pytest.approx(made.std(ddof=1) / 20_000**0.5)
    edges = [-1e7, 0.1, 1, 2.5, 1e7]
    counts = client.histogram(model, bins=edges, **where).counts
    assert counts.tolist() == np.histogram(made, edges)[0].tolist()
    quantiles = client.quantiles(model, [0.25, 0.5, 0.875], **where)
    assert quantiles.values.tolist() == made[[4999, 9999, 17499]].tolist()
    assert quantiles.shortfalls[1] == pytest.approx(made[10_000:].mean(), rel=1e-12)


RARE_CLAIMS = """
count = poisson(0.4)
if random() < 0.2:
    count += {more} * (gamma(2) > 0)
total = 0
for claim in range(count):
    total += gamma(1.5)
return total
"""


@pytest.mark.parametrize("more", [2, -3, 0.5])
def test_a_count_that_a_few_scenarios_change_is_checked_as_a_length(more):
    assert check(in_process, RARE_CLAIMS.format(more=more)) == (more != 0.5)


@pytest.mark.parametrize("mean", [0.1, 3, 9.9, 10])
def test_a_wide_column_of_short_loops_has_the_bits_of_narrow_ones(mean):
    loop = f"for i in range(poisson({mean})):\n    x += exponential()"
    text = f"x = 0\n{loop}\nreturn x"
    model, offset = gammad.Model(text), 2**32 - 9000
    wide = in_process(model, offset, 30_000)
    narrow = [in_process(model, offset + first, 50) for first in range(0, 30_000, 50)]
    assert wide.tobytes() == np.concatenate(narrow).tobytes()
    assert (
        wide[-COUNT:].tobytes() == expected_of(text, offset + 30_000 - COUNT).tobytes()
    )
