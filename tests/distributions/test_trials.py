"""Binomial and multinomial, where the other distributions' tests do not reach."""

import gammad
import numpy as np
import pytest
from gammad import default_rng
from harness import run
from scipy import stats

LEVEL = 1e-7
UNHELD = 2**53 + 1


def fits(counts, law):
    """A chi-squared test, in which each tail's rare counts are one bin."""
    low, high = law.ppf([1e-4, 1 - 1e-4]).astype(int)
    seen = np.bincount(np.clip(counts, low, high) - low, minlength=high - low + 1)
    shares = np.diff([0, *law.cdf(np.arange(low, high)), 1])
    return stats.chisquare(seen, shares * len(counts)).pvalue > LEVEL


@pytest.mark.parametrize(
    "n, p",
    [
        (1, 0.3),
        (19, 0.5),
        (20, 0.5),
        (21, 0.52),
        (250, 0.96),
        (5000, 0.4),
        (10**9, 2e-8),
    ],
)
def test_every_count_has_its_probability(n, p):
    law, size = stats.binom(n, p), 4_000_000
    assert fits(default_rng(1).binomial(n, p, size), law)
    assert fits(default_rng(2).binomial(np.full(size, n), p), law)


@pytest.mark.parametrize("p", [2.0**-60, 2.0**-55, 1 - 2**-53])
def test_rare_outcomes_of_very_many_trials_are_poissons(p):
    n = 2**62 if p < 0.5 else 2**53
    counts = default_rng(3).binomial(n, p, 1_000_000)
    assert fits(np.minimum(counts, n - counts), stats.poisson(n * min(p, 1 - p)))


@pytest.mark.parametrize("p", [0.3, 0.6, 0.7])
def test_the_most_trials_have_their_moments_and_a_fair_last_bit(p):
    n, size = 2**62, 1_000_000
    counts = default_rng(4).binomial(n, p, size)
    z = (counts - int(n * p)) / np.sqrt(n * p * (1 - p))
    assert stats.kstest(z, stats.norm.cdf).pvalue > LEVEL
    odd = counts.astype(float).view(np.int64) & 1
    # Of the whole numbers between two f64s, one is a tie, and goes to the even.
    share = 0.5 - 0.5 / np.spacing(n * p)
    assert stats.binomtest(int(odd.sum()), size, share).pvalue > LEVEL


def test_certain_outcomes():
    found = default_rng(5).binomial([[0], [7], [2**62]], [0, 1])
    assert found.tolist() == [[0, 0], [0, 7], [0, 2**62]]


@pytest.mark.parametrize(
    "n",
    [
        UNHELD,
        np.int64(UNHELD),
        [5, UNHELD],
        [5.0, UNHELD],
        [[5], [UNHELD]],
        np.array([5, UNHELD]),
        np.array([UNHELD], np.uint64),
        np.broadcast_to(UNHELD, (3, 2)),
    ],
    ids=repr,
)
def test_trials_that_no_f64_holds_are_refused(n):
    with pytest.raises(ValueError, match=f"n is {UNHELD}, which no f64 holds"):
        default_rng(1).binomial(n, 0.5)
    with pytest.raises(ValueError, match=f"n is {UNHELD}"):
        default_rng(1).multinomial(n, [0.5, 0.5])


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda r: r.binomial(2.5, 0.5), "n is 2.5; it must be a whole number"),
        (lambda r: r.binomial([2, 2.5], 0.5), "element 1: n is 2.5"),
        (lambda r: r.binomial(2**63, 0.5), "2.62"),
        (lambda r: r.binomial(-1, 0.5), "n is -1"),
        (lambda r: r.binomial(3, 1.5), "p is 1.5; it must be from 0 to 1"),
        (lambda r: r.binomial(3, 0.5, log=True), "no log"),
        (lambda r: r.multinomial(2**54, [1.0]), "2.53"),
        (lambda r: r.multinomial([3, 2.5], [0.5, 0.5]), "element 1: n is 2.5"),
        (lambda r: r.multinomial(3, [0.2, 0.2]), "pvals add up to 0.4"),
        (lambda r: r.multinomial(3, [[0.5, 0.5], [1, 1]]), "row 1: pvals add up to 2"),
        (lambda r: r.multinomial(3, [1.5, -0.5]), "element 1: pvals is -0.5"),
        (lambda r: r.multinomial(3, 1.0), "one for each component"),
        (lambda r: r.multinomial([1, 2, 3], np.full((2, 2), 0.5)), "broadcast"),
    ],
)
def test_what_cannot_be_drawn_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call(default_rng(1))


@pytest.mark.parametrize(
    "text, message",
    [("binomial(2.5, 0.5)", "2.5"), ("binomial(1 + random(), 0.5)", "whole number")],
)
def test_a_model_refuses_trials_that_are_not_whole(text, message):
    with pytest.raises(ValueError, match=message):
        default_rng(1).sample(gammad.Model(f"return {text}"), 100)


def test_a_multinomials_joint_law():
    pvals, size = [0.5, 0.1, 0.4], 2_000_000
    rows = default_rng(6).multinomial(5, pvals, size)
    outcomes, seen = np.unique(rows @ [36, 6, 1], return_counts=True)
    each = np.column_stack(np.unravel_index(outcomes, (6, 6, 6)))
    expected = stats.multinomial(5, pvals).pmf(each) * size
    assert len(seen) == 21 and stats.chisquare(seen, expected).pvalue > LEVEL


def test_a_small_chance_after_a_large_one_keeps_its_digits():
    rows = default_rng(7).multinomial(2**53, [1, 2.0**-52, 2.0**-60, 0], 400_000)
    assert (rows.sum(1) == 2**53).all() and not rows[:, 3].any()
    assert fits(rows[:, 1], stats.poisson(2)) and fits(rows[:, 2], stats.poisson(2**-7))


@pytest.mark.parametrize("width", [1, 6, 300, 20_000])
def test_each_row_has_its_own_chances_and_trials(width):
    rng, rows = default_rng(8), 3 + 30_000 // width
    pvals = rng.dirichlet(np.full(width, 0.2), rows, dtype="float32")
    n = rng.poisson(rng.gamma(0.3, scale=3000, size=(2, 1)), (2, rows))
    found = default_rng(9).multinomial(n, pvals)
    assert np.array_equal(found.sum(-1), n) and not found[:, pvals == 0].any()
    for i in 0, 1, rows - 1:
        alone = default_rng(9, offset=rows + i).multinomial(n[1, i], pvals[i])
        assert np.array_equal(found[1, i], alone)
    shared = default_rng(9).multinomial(n, pvals[0])
    assert np.array_equal(shared[0, 0], found[0, 0]) and (shared.sum(-1) == n).all()
    last = default_rng(9).multinomial(n, pvals, component=width // 2)
    assert np.array_equal(last, found[..., width // 2])


@pytest.mark.parametrize("n", [1, 3, 40, 2**40])
def test_a_lone_row_is_that_of_a_batch_where_most_counts_are_all_or_none(n):
    pvals = np.array([0.2 / n, 0.49 / n, 1e-300, 0, 1, 0.3 / n, 0.01 / n, 0.01 / n])
    pvals /= pvals.sum()
    rng = default_rng(10)
    alone = [rng.multinomial(n, pvals) for _ in range(3000)]
    assert np.array_equal(alone, default_rng(10).multinomial(n, pvals, 3000))


def test_the_audit_judges_whole_rows():
    given = {"distribution": "multinomial", "n": 40, "pvals": [0.2, 0.3, 0.5]}
    rows = np.random.default_rng(1).multinomial(40, given["pvals"], 20_000)
    assert gammad.audit(rows, **given)
    assert not gammad.audit(rows[:, [1, 0, 2]], **given)
    rows[7, 0] += 1
    (finding,) = gammad.audit(rows, **given).findings
    assert finding.cause == "row_sum" and "add up to 40" in finding.message


def test_gammactl_refuses_trials_that_no_f64_holds():
    flags = "--distribution=binomial", f"--n={UNHELD}", "--p=0.5", "--count=1"
    result = run("gammactl", "sample", "--output=-", *flags)
    assert result.returncode == 2 and "no f64 holds" in result.stderr
