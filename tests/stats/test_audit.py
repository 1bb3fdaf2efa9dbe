"""gammad.audit and gammactl audit, on other samplers' right and wrong output."""

import json
import pickle
import re
import resource
import signal
import subprocess
import sys
from pathlib import Path

import false_alarms
import gammad
import matplotlib
import numpy as np
import pytest
import scipy.special
import scipy.stats
import torch
from harness import PATIENCE, Client, environment, flags, run

SHAPE = 2.3335
MILLION = 10**6


def draws(shape=SHAPE, count=MILLION, scale=1.0):
    return np.random.default_rng(1).gamma(shape, scale, count)


def only_finding(report, cause):
    assert not report and report.verdict == "failed"
    assert [finding.cause for finding in report.findings] == [cause], str(report)
    return str(report)


def ctl(path, **options):
    # There is no daemon at this address.
    env = {"GAMMAD_SERVER": f"unix:{path}.socket"}
    return run("gammactl", "audit", path, *flags(**options), env=env)


def saved(folder, array):
    np.save(folder / "x.npy", array)
    return folder / "x.npy"


@pytest.mark.parametrize("period", [114_688, 40_960])
def test_repeated_output_has_its_period(tmp_path, period):
    path = saved(tmp_path, np.resize(draws(count=period), 10 * MILLION))
    result = ctl(path, shape=SHAPE, json=True)
    report = json.loads(result.stdout)
    assert result.returncode == 1 and report["passed"] is False
    assert report["period"] == report["distinct"] == period
    [finding] = report["findings"]
    assert finding["message"].startswith(
        f"Repeated output, with a period of {period:,}"
    )
    assert f"{period:,} distinct values among 10,000,000" in finding["message"]


@pytest.mark.parametrize(
    "shape, dtype", [(SHAPE, "f4"), (SHAPE, "f2"), (0.001, "f8"), (0.001, "f2")]
)
def test_a_period_shows_among_natural_ties_and_zeros(shape, dtype):
    report = gammad.audit(np.resize(draws(shape, 40_960), MILLION).astype(dtype), shape)
    only_finding(report, "repeated_output")
    assert report.period == 40_960


def test_two_ranks_with_one_seed_are_found():
    x = draws()
    x[900_000:] = x[100_000:200_000]
    assert gammad.audit(x, SHAPE).period == 800_000


@pytest.mark.parametrize("given", [{"rate": 3}, {"scale": 1 / 3}])
def test_rate_used_as_scale(given):
    report = gammad.audit(draws(scale=3), SHAPE, **given)
    assert "fit scale 3 (rate 0.333333)" in only_finding(report, "rate_as_scale")


def test_f64_values_of_f32_resolution():
    x = draws(count=2000).astype(np.float32).astype(np.float64)
    message = only_finding(gammad.audit(x, SHAPE), "too_few_bits")
    assert "fit in 24 bits, of the 53" in message
    assert gammad.audit(x, SHAPE, dtype="float32")
    # Scaling fills the low bits, so only the ties tell.
    x = draws().astype(np.float32).astype(np.float64) / 3
    only_finding(gammad.audit(x, SHAPE, rate=3), "too_few_bits")


def test_uniforms_of_32_bits_are_too_few():
    words = np.random.default_rng(1).integers(2**32, size=MILLION)
    report = gammad.audit(-np.log((words + 0.5) / 2**32), 1)
    assert "about 32 random bits" in only_finding(report, "too_few_bits")


@pytest.mark.parametrize(
    "dtype, zeros", [(torch.float64, "47.5%"), (torch.float32, "90.2%")]
)
def test_pytorch_clamps_tiny_shapes(dtype, zeros):
    torch.manual_seed(1)
    x = torch.distributions.Gamma(torch.tensor(0.001, dtype=dtype), 1).sample([MILLION])
    report = gammad.audit(x, 0.001)
    message = only_finding(report, "clamped")
    below = scipy.special.gammainc(0.001, torch.finfo(dtype).tiny)
    assert f"{(x == x.min()).sum():,} values" in message
    assert f"has {below:.1%} at or below it, and {zeros} round to zero" in message
    assert report.fitted_shape == pytest.approx(0.001, rel=0.02)


def test_subnormals_flushed_to_zero():
    x = draws(0.001)
    x[x < np.finfo(float).tiny] = 0
    assert "47.5% are expected" in only_finding(gammad.audit(x, 0.001), "zeros")


def test_invalid_values_are_counted_and_placed():
    x = draws()
    x[[70, 500]], x[9], x[[3000, 3001, 3002]] = np.nan, np.inf, [-1, -np.inf, -1e-300]
    assert [finding.message for finding in gammad.audit(x, SHAPE).findings] == [
        "2 values are NaN; the first is at index 70.",
        "3 values are negative; the first is at index 3000.",
        "1 value is infinite; the first is at index 9.",
    ]
    only_finding(gammad.audit([np.nan], 1), "nan")


@pytest.mark.parametrize("shape", [0.001, SHAPE])
def test_a_shape_that_is_one_percent_off(shape):
    x = draws(1.01 * shape, 10 * MILLION, 0.5)
    report = gammad.audit(x, shape, rate=2)
    message = only_finding(report, "wrong_parameters")
    errors = (x.mean() - shape / 2) / np.sqrt(shape / 4 / x.size)
    assert f"the mean is off by {errors:+.1f}" in message
    assert report.fitted_shape == pytest.approx(1.01 * shape, rel=0.002)
    assert report.fitted_rate == pytest.approx(2, rel=5 / np.sqrt(shape * x.size))


@pytest.mark.parametrize("shape", [0.1, SHAPE, 1e4])
def test_the_figures_are_scipys(shape):
    x = draws(shape, 20_000, 3)
    report = gammad.audit(x, shape, scale=3)
    fitted, _, scale = scipy.stats.gamma.fit(x, floc=0)
    assert (report.fitted_shape, report.fitted_rate) == pytest.approx(
        (fitted, 1 / scale)
    )
    mean, variance, skewness, excess = scipy.stats.gamma.stats(shape, 0, 3, "mvsk")
    details = {check.name: check.detail for check in report.checks}
    for name, found, expected in [
        ("mean", x.mean(), mean),
        ("variance", np.mean((x - mean) ** 2), variance),
        ("third moment", np.mean((x - mean) ** 3), skewness * variance**1.5),
        ("fourth moment", np.mean((x - mean) ** 4), (excess + 3) * variance**2),
    ]:
        figures = re.match(r"(\S+) where (\S+) is", details[name]).groups()
        assert [*map(float, figures)] == pytest.approx([found, expected], rel=1e-6)
    errors = (np.mean((x - mean) ** 2) - variance) / 9
    errors /= np.sqrt((2 * shape**2 + 6 * shape) / x.size)
    assert details["variance"].endswith(f"{errors:+.1f} standard errors")


def test_other_faults_are_named():
    only_finding(gammad.audit(np.sort(draws()), SHAPE), "correlated")
    lognormal = np.random.default_rng(1).lognormal(0.6, 0.6, 10_000)
    only_finding(gammad.audit(lognormal, SHAPE), "not_gamma")
    for constant in (0.0, 2.5):
        report = gammad.audit(np.full(5000, constant), SHAPE)
        assert only_finding(report, "not_gamma").startswith("Every value is")


@pytest.mark.parametrize(
    "shape, rate, dtype, value",
    [
        (0.05, 0.001, "f8", 2.2e-305),
        (0.05, 1, "f8", 0),
        (SHAPE, 1, "f8", 1e-7),
        (SHAPE, 1, "f8", 42),
        (SHAPE, 1, "f8", 1e300),
        (SHAPE, 1, "f4", 1e-30),
        (SHAPE, 1, "f4", 0),
        (100, 1, "f2", 33),
    ],
)
def test_one_impossible_value_is_a_finding(shape, rate, dtype, value):
    x = draws(shape, scale=1 / rate).astype(dtype)
    x[1234] = value
    exact = scipy.stats.gamma(shape, scale=1 / rate)
    chance = MILLION * min(exact.cdf(value), exact.sf(value))
    assert chance < 1e-8
    report = gammad.audit(x, shape, rate=rate)
    message = only_finding(report, "impossible_value")
    assert message.startswith("1 value is impossible") and "index 1234" in message


def test_the_extremes_have_scipys_probabilities():
    x = draws(count=20_000)
    found = {check.name: check.p_value for check in gammad.audit(x, SHAPE).checks}
    exact = scipy.stats.gamma(SHAPE)
    assert found["smallest value"] == pytest.approx(min(1, x.size * exact.cdf(x.min())))
    assert found["largest value"] == pytest.approx(min(1, x.size * exact.sf(x.max())))


def test_a_zero_from_an_f32_uniform_is_allowed_and_hides_nothing():
    x = draws(1).astype(np.float32)
    x[5] = 0
    assert gammad.audit(x, 1)
    x[6] = 1e-20
    only_finding(gammad.audit(x, 1), "impossible_value")


@pytest.mark.parametrize("seed", range(6))
def test_the_normal_approximation_fails_on_its_skewness(seed):
    x = np.random.default_rng(seed).normal(10_000, 100, MILLION)
    message = only_finding(gammad.audit(x, 10_000), "not_gamma")
    errors = float(re.search(r"skewness \(.*?: (\S+) standard errors", message)[1])
    expected = (scipy.stats.skew(x) - 0.02) / np.sqrt(6 / MILLION)
    assert errors == pytest.approx(expected, abs=0.7)


def test_slightly_heavy_tails_fail_on_their_kurtosis():
    # An excess kurtosis of 0.04 is 8 standard errors, and 4 of the fourth moment.
    z = np.random.default_rng(1).standard_t(154, MILLION) * np.sqrt(152 / 154)
    assert "kurtosis (" in only_finding(gammad.audit(1e12 + 1e6 * z, 1e12), "not_gamma")


@pytest.mark.parametrize(
    "shape, dtype", [(1e16, "f4"), (1e14, "f4"), (1e8, "f2"), (1e32, "f8")]
)
def test_a_distribution_narrower_than_its_dtype_is_never_passed(tmp_path, shape, dtype):
    right = draws(shape, 10_000, 1 / shape).astype(dtype)
    report = gammad.audit(right, shape, rate=shape)
    assert report.verdict == "too coarse" and not report
    assert [finding.cause for finding in report.findings] == ["too_coarse"]
    result = ctl(saved(tmp_path, right), shape=shape, rate=shape)
    assert result.returncode == 2 and "cannot judge" in result.stdout
    for wrong in (draws(count=10_000).astype(dtype), right * 2):
        assert gammad.audit(wrong, shape, rate=shape).verdict == "failed"


@pytest.mark.parametrize("spread", [0.7, 1.3])
def test_a_distribution_of_a_few_f32_steps_is_still_judged(spread):
    x = (1000 + spread * (draws(1e12, 100_000, 1e-9) - 1000)).astype(np.float32)
    assert gammad.audit(x, 1e12, scale=1e-9).verdict == "failed"


@pytest.mark.parametrize("source", false_alarms.SOURCES)
def test_correct_samplers_pass(source):
    source, seeds = false_alarms.SOURCES[source], len(false_alarms.SHAPES)
    for verdict, p_values in false_alarms.of_arrays(source, seeds, MILLION):
        assert verdict == "passed", p_values


def test_false_alarms_keep_their_rate_at_a_looser_level():
    found = list(false_alarms.of_arrays(false_alarms.numpy_f64, 300, 5000))
    assert all(verdict == "passed" for verdict, _ in found)
    # At most 10% on average, and 55 of 300 is five standard errors more.
    assert 0 < sum(false_alarms.fails_at(0.1, p) for _, p in found) < 55


@pytest.mark.parametrize("dtype", ["f64", "f32", "f16", "bf16"])
@pytest.mark.parametrize("shape, scale", [(0.001, 1), (3, 2e4), (1e4, 1), (1e12, 1e-9)])
def test_our_own_files_pass(daemon, dtype, shape, scale):
    daemon.sample(shape=shape, scale=scale, count=300_000, seed=1, dtype=dtype)
    result = ctl(daemon.folder / "samples.npy", shape=shape, scale=scale, dtype=dtype)
    if shape == 1e12 and "16" in dtype:
        # Every value rounds to 1000.
        assert result.returncode == 2 and "cannot judge" in result.stdout
        return
    assert result.returncode == 0, result.stdout
    assert "Passed. A correct sampler fails at most one run in 100,000" in result.stdout


def test_a_small_sample_is_not_judged(tmp_path):
    for x, shape in [([], 1), (draws(count=999), SHAPE), (draws(1e-9, 5000), 1e-9)]:
        report = gammad.audit(x, shape)
        assert report.verdict == "too small" and not report
        result = ctl(saved(tmp_path, x), shape=shape)
        assert result.returncode == 2 and "too small to judge" in result.stdout


@pytest.mark.address
def test_every_layout_of_a_file_gives_the_same_report(tmp_path):
    x = draws(count=6000).reshape(10, 20, 30)
    x[1, 2, 3] = np.nan
    clean = ctl(saved(tmp_path, x.ravel()), shape=SHAPE, json=True).stdout
    assert "the first is at index 663" in clean
    for array in (x, x.astype(">f8"), np.asfortranarray(x), x.astype(np.longdouble)):
        for version in [(1, 0), (2, 0), (3, 0)]:
            with open(tmp_path / "y.npy", "wb") as file:
                np.lib.format.write_array(file, array, version)
            assert ctl(tmp_path / "y.npy", shape=SHAPE, json=True).stdout == clean
    assert str(gammad.audit(np.asfortranarray(x.astype(">f8")), SHAPE)) in clean


@pytest.mark.address
def test_bad_input_is_named(tmp_path):
    path = saved(tmp_path, draws(count=2000))
    whole = path.read_bytes()
    for options, message in [({}, "--shape is required"), ({"shape": 0}, "shape is 0")]:
        result = ctl(path, **options)
        assert result.returncode == 2 and message in result.stderr
    for data, message in [
        (whole[:-8], "claims 2000 values, and it holds 1999"),
        (pickle.dumps(draws(count=5)), "a Python pickle"),
        (whole.replace(b"<f8", b"<u2").replace(b"2000,", b"8000,"), "add --dtype bf16"),
    ]:
        path.write_bytes(data)
        result = ctl(path, shape=1)
        assert result.returncode == 2 and message in result.stderr
    # It is sparse, so it takes no room.
    np.lib.format.open_memmap(path, "w+", np.float64, (10**9 + 1,))
    assert "at most 1,000,000,000" in ctl(path, shape=1).stderr
    with pytest.raises(ValueError, match="only one of them"):
        gammad.audit([1.0], 1, scale=1, rate=1)
    with pytest.raises(ValueError, match="real numbers"):
        gammad.audit(["1"], 1)


def test_memory_is_within_40_bytes_a_value(tmp_path):
    path, limit = saved(tmp_path, draws(count=10 * MILLION)), 40 * 10 * MILLION
    result = run(
        "gammactl",
        "audit",
        path,
        f"--shape={SHAPE}",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit)),
    )
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("mebibytes", [400, 1200])
def test_too_little_memory_is_a_message(tmp_path, mebibytes):
    # The values themselves fit in the larger limit, and their sorted copy does not.
    np.lib.format.open_memmap(path := tmp_path / "x.npy", "w+", np.float64, (10**8,))
    limit = (mebibytes << 20,) * 2
    result = run(
        "gammactl",
        "audit",
        path,
        "--shape=2",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, limit),
    )
    assert result.returncode == 2
    assert "out of memory: an audit of 100,000,000 values needs about" in result.stderr


def python(code):
    return Client(
        [sys.executable, "-c", code],
        env=environment(PYTHONPATH=Path(gammad.__file__).parents[1]),
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def test_too_little_memory_is_a_memory_error_in_python():
    with python("""
import gammad, numpy, resource
x = numpy.zeros(10**8)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (400 << 20),) * 2)
try:
    gammad.audit(x, 2)
except MemoryError as error:
    print(error)
""") as process:
        assert "100,000,000 values needs" in process.communicate(timeout=PATIENCE)[0]


def test_ctrl_c_ends_an_audit_in_python_before_its_work_is_done():
    # Processor time measures the work, however busy the machine is. The second audit
    # has four times the values, and is interrupted once it has begun.
    with python("""
import gammad, numpy, os, signal, time
x = numpy.random.default_rng(1).standard_exponential(40_000_000)
start = time.process_time()
gammad.audit(x[:10_000_000], 1)
quarter = time.process_time() - start
signal.signal(signal.SIGPROF, lambda *_: os.kill(os.getpid(), signal.SIGINT))
signal.setitimer(signal.ITIMER_PROF, quarter / 2)
start = time.process_time()
try:
    gammad.audit(x, 1)
except KeyboardInterrupt:
    print((time.process_time() - start) / (4 * quarter))
""") as process:
        assert float(process.communicate(timeout=PATIENCE)[0]) < 0.6


def test_tensors_and_lists_are_taken():
    x = torch.tensor(draws(count=5000), requires_grad=True)
    for samples in (x, x.bfloat16(), x.half().reshape(50, 100).T, x.tolist()):
        assert gammad.audit(samples, SHAPE)
    bits = x.detach().bfloat16().view(torch.int16).numpy().view(np.uint16)
    assert gammad.audit(bits, SHAPE, dtype="bfloat16")


@pytest.mark.parametrize("shape", [0.001, SHAPE])
def test_the_report_plots_against_the_exact_distribution(shape):
    matplotlib.use("agg")
    left, right = gammad.audit(draws(shape, scale=2), shape, scale=2).plot()
    exact = scipy.stats.loggamma(shape, np.log(2))
    exact = exact if shape < 1 else scipy.stats.gamma(shape, scale=2)
    heights, edges, _ = left.patches[0].get_data()
    assert heights * np.diff(edges) == pytest.approx(
        np.diff(exact.cdf(edges)), abs=0.003
    )
    x, y = left.lines[0].get_data()
    assert y[600:] == pytest.approx(exact.pdf(x[600:]))
    x, y = right.lines[0].get_data()
    assert exact.cdf(y[-400:]) == pytest.approx(exact.cdf(x[-400:]), abs=0.003)
