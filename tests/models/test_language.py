"""What a model's text may be, what is refused, and how a scenario fails."""

import math
import pickle

import gammad
import numpy as np
import pytest
from gammad import Model

DATA = {"lam": [1.0, 2.0], "t": [[1.0, 2.0], [3.0, 4.0]], "n": 3}


def sample(text, size=100, /, **data):
    return gammad.default_rng(1).sample(Model(text, **data), size)


@pytest.mark.parametrize(
    "text, line, column, words",
    [
        ("x = 1\nreturn gama(x)", 2, 8, "no function gama; did you mean gamma"),
        ("total = 1\nreturn totl", 2, 8, "did you mean total"),
        ("return lamb[0]", 1, 8, "did you mean lam"),
        ("return gamma(2, scal=1)", 1, 22, "did you mean scale"),
        ("retrun 1", 1, 1, "did you mean return"),
        ("return gamma()", 1, 8, "needs its shape"),
        ("return gamma(2, 1, rate=1)", 1, 25, "twice"),
        ("return np.exp(1)", 1, 8, "no modules"),
        ("import math\nreturn 1", 1, 1, "no import"),
        ("while True:\n  pass\nreturn 1", 1, 1, "no while"),
        ("return (1 +\n 2", 1, 8, "never closed"),
        ("if n = 3:\n  return 1\nreturn 2", 1, 6, "written =="),
        ("if random() < 0.5:\n  x = 1\nreturn x", 3, 8, "x"),
        ("if random() < 0.5:\n  return 1", 2, 11, "without a return"),
        ("lam[0] = 1\nreturn 1", 1, 1, "is data"),
        ("return lam", 1, 8, "array"),
        ("return t[0]", 1, 8, "two indices"),
        ("for i in range(3):\n  i = 1\nreturn 1", 2, 3, "loop's variable"),
        ("for i in range(poisson(1), 3):\n  pass\nreturn 1", 1, 16, "start"),
        ("for i in range(0, 4, 2):\n  pass\nreturn 1", 1, 10, "no step"),
        ("for x in lam:\n  pass\nreturn 1", 1, 10, "range(len(x))"),
        ("z = zeros(poisson(2))\nreturn 1", 1, 11, "data alone"),
        ("break", 1, 1, "outside any loop"),
        ("return 1, 2", 1, 8, "must be a variable"),
        ("return 2 ^ 3", 1, 10, "**"),
        ("return 2 − 3", 1, 10, "U+2212"),
        ("return 'a'", 1, 8, "no meaning"),
        ("return dirichlet(lam)", 1, 8, "divide gamma draws"),
        ("return multinomial(9, lam)", 1, 8, "each with binomial"),
        ("\nx = 1\n  y = 2\nreturn x", 3, 3, "indented"),
    ],
)
def test_a_fault_in_the_text_has_its_place(text, line, column, words):
    with pytest.raises(ValueError) as error:
        Model(text, **DATA)
    assert str(error.value).startswith(f"line {line}, column {column} of the model: ")
    assert words in str(error.value)


def test_text_as_editors_save_it_gives_the_same():
    clean = "x = gamma(2)\nif x > 1:\n    x += normal()\nreturn x"
    for saved in [
        "\ufeff" + clean,
        clean.replace("\n", "\r\n") + "\r\n",
        clean.replace("\n", "\r"),
        clean.replace("    ", "\t"),
        "\n  # é\n\n"
        + "\n".join(f"  {line}  # gamma(1)" for line in clean.split("\n")),
        clean.replace("(2)", "(\n2.,\n)").replace(":\n   ", ": \\\n"),
    ]:
        assert np.array_equal(sample(saved), sample(clean))


@pytest.mark.parametrize(
    "text, limit",
    [
        ("return 1" + " " * 2**18, "262,144 bytes"),
        ("return " + "(" * 10_000 + "1" + ")" * 10_000, "nested more than 100"),
        ("return " + "-" * 10_000 + "1", "nested more than 100"),
        ("return 2" + "**2" * 10_000, "nested more than 100"),
        ("return 1" + " if n else 1" * 10_000, "nested more than 100"),
        ("".join(" " * i + "if n:\n" for i in range(200)), "nested more than 100"),
        ("z = zeros(2**20 + 1)\nreturn 1", "1,048,576 values"),
    ],
    ids=range(7),
)
def test_a_text_past_a_limit_is_refused(text, limit):
    with pytest.raises(ValueError, match=limit):
        Model(text, n=1)


@pytest.mark.parametrize(
    "data, words",
    [
        ({"x": np.broadcast_to(1.0, 2**40)}, "33,554,432 values"),
        ({"x": np.ones((2, 2, 2))}, "3 dimensions"),
        ({"x": "one"}, "x"),
        ({"x": 1j}, "x"),
        ({"x": None}, "x"),
        ({"x": np.ma.array([1.0, 2], mask=[0, 1])}, "x"),
        ({"a b": 1}, "a b"),
        ({f"x{i}": 1 for i in range(5000)}, "4,096"),
    ],
)
def test_bad_data_is_refused(data, words):
    with pytest.raises((ValueError, TypeError), match=words):
        Model("return 1", **data)


def test_data_of_any_layout_is_copied():
    table = np.arange(12).reshape(3, 4)
    for given in table, table.astype(">f4"), np.asfortranarray(table), table.tolist():
        assert sample("return text[2, 1]", 1, text=given) == 9
    model = Model("return t[1, 0] + len(t[0])", t=table[::-1, ::2])
    table[:] = 0
    assert gammad.default_rng().sample(model) == 6
    assert gammad.default_rng().sample(pickle.loads(pickle.dumps(model))) == 6
    with pytest.raises(ValueError, match="tt"):
        model.with_data(tt=1)


@pytest.mark.parametrize(
    "bad, words",
    [
        ("gamma(-u)", "the shape of gamma is -{u}"),
        ("gamma(1, rate=0 * u)", "the rate of gamma is 0"),
        ("poisson(1 / 0)", "the lam of poisson is inf"),
        ("uniform(1, u)", "in uniform"),
        ("log(-u)", "log(-{u}) gives NaN"),
        ("max(1, 0 * (u / 0))", "0 * inf gives NaN"),
        ("lam[u]", "the index of lam is {u}; it must be a whole number from 0 to 1"),
        ("lam[-1]", "the index of lam is -1"),
        ("t[0, 2]", "the second index of t is 2"),
        ("gap[floor(u) + 1]", "gap[1] is NaN"),
        ("hole", "hole is NaN"),
    ],
)
def test_a_failure_names_its_line_its_value_and_its_first_scenario(bad, words):
    draws = sample("return random()", 50_000)
    first = int(np.argmax(draws < 1e-4))
    assert first > 2048
    text = f"u = random()\nif u < edge:\n    return {bad}\nreturn u"
    model = Model(text, edge=1e-4, gap=[1, math.nan], hole=math.nan, **DATA)
    rng = gammad.default_rng(1)
    for call in rng.sample, rng.moments, rng.histogram:
        with pytest.raises(ValueError) as error:
            call(model, size=50_000)
        where = f"line 3 of the model, first in scenario {first}: "
        assert str(error.value).startswith(where + words.format(u=draws[first]))
    assert np.array_equal(rng.sample(model.with_data(edge=0), 50_000), draws)


def test_the_first_scenario_to_fail_need_not_fail_first():
    text = "u = random()\nx = sqrt(u - 0.01)\nreturn sqrt(0.5 - u)"
    first = np.argmax(sample("return random()") > 0.5)
    with pytest.raises(ValueError, match=f"line 3 .* scenario {first}:"):
        sample(text, 2000)


@pytest.mark.parametrize(
    "loops, words",
    [
        ("for i in range(1e9):", "this loop has 1000000000 turns"),
        ("for i in range(poisson(1e15)):", "limit of 1,000,000,000"),
        ("for i in range(1e5):\n for j in range(1e5):", "100000 times 100000"),
        ("for i in range(2.5):", "a bound of range is 2.5"),
        ("for i in range(1 / 0):", "this loop has inf turns"),
    ],
)
def test_a_scenario_of_too_many_steps_fails_before_it_takes_them(loops, words):
    with pytest.raises(ValueError, match=words):
        sample(f"x = 0\n{loops}\n  x += gamma(2)\nreturn x")


def test_a_long_book_and_a_long_path_run():
    text = "x = 0\nfor i in range(len(a)):\n  x += gamma(a[i])\nreturn x"
    shapes = np.linspace(0.5, 1.5, 100_000)
    assert np.abs(sample(text, 64, a=shapes) - 1e5).max() < 6 * 1e5**0.5
    text = "x = 0\nfor i in range(100_000):\n  x = 0.5 * x + 1\nreturn x + 0 * normal()"
    assert sample(text, 3).tolist() == [2, 2, 2]
    assert sample("return 1" + " + 1" * 50_000, 1) == 50_001


def test_other_data_and_other_branches_leave_the_random_numbers_alone():
    text = "a = 0\nfor i in range(n):\n  a += gamma(2)\nb = normal()\nreturn a, b"
    one, three = sample(text, n=1), sample(text, n=3)
    assert list(one) == ["a", "b"] and np.array_equal(one["b"], three["b"])
    assert (three["a"] > one["a"]).all()


def test_no_two_draws_share_their_bits():
    names = ", ".join(f"x{k}" for k in range(9))
    lines = ["z = zeros(6)", "for i in range(2):", " for j in range(3):"]
    lines += [
        "  z[3 * i + j] = random()",
        "x6 = random()",
        "x7, x8 = random(), random()",
    ]
    lines += [f"x{k} = z[{k}]" for k in range(6)] + [f"return {names}"]
    made = [*sample("\n".join(lines), 5000).values()]
    made += [gammad.default_rng(1).random(5000)]
    made += [child.random(5000) for child in gammad.default_rng(1).spawn(3)]
    assert np.unique(made).size == 13 * 5000


def test_several_results_and_other_dtypes():
    model = Model("a = gamma(2)\nb = -a\nreturn a, b")
    both = gammad.default_rng(1).sample(model, (4, 50))
    only = gammad.default_rng(1).sample(model, 200, result="b", dtype="float32")
    assert np.array_equal(only, both["b"].ravel().astype("f"))
    moments = gammad.default_rng(1).moments(model, size=200)
    assert moments["a"].mean == -moments["b"].mean == pytest.approx(both["a"].mean())
    with pytest.raises(ValueError, match="returns a, b"):
        gammad.default_rng(1).sample(model, result="c")
    for options in {"scale": 2}, {"log": True}, {"shape": 1}:
        with pytest.raises((TypeError, ValueError)):
            gammad.default_rng(1).sample(model, 3, **options)


def test_a_histograms_bins_have_about_equal_counts():
    model = Model("return exp(3 * normal())")
    found = gammad.default_rng(1).histogram(model, size=200_000, bins=10)
    assert found.counts.sum() + found.below + found.above == 200_000
    assert np.abs(found.counts / 20_000 - 1).max() < 0.2


def test_progress_rises_and_can_end_a_call(capsys):
    model = Model("x = 0\nfor i in range(1000):\n  x += gamma(2)\nreturn x")
    rng, shares = gammad.default_rng(1), []
    before = rng.position

    def watch(share):
        shares.append(share)
        if len(set(shares)) > 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rng.moments(model, size=1e10, progress=watch)
    assert shares == sorted(shares) and 0 < shares[-1] < 1 and rng.position == before
    size = 1000
    while "% done, 0:00:" not in capsys.readouterr().err:
        rng.moments(model, size=(size := size * 4), progress=True)
