"""Every distribution through a daemon, and in gammactl."""

import gammad
import grpc
import numpy as np
import pytest
from family_cases import NAMES, PARAMETERS, as_flags, draw, one_component, rng_at
from harness import Daemon, Faults, cuda, hip, level_zero, refusal, run, wait_until

WHICH = {"seed": 5, "stream": 6, "offset": 2**32 - 77}


@pytest.fixture(
    scope="module",
    params=[
        pytest.param("cpu", marks=pytest.mark.address),
        "ze",
        "cuda",
        pytest.param("hip", marks=pytest.mark.extended),
    ],
)
def served(request):
    env = {
        "cpu": dict,
        "ze": lambda: level_zero(ZE_AFFINITY_MASK=0),
        "cuda": lambda: cuda(CUDA_VISIBLE_DEVICES=0),
        "hip": lambda: hip(HIP_VISIBLE_DEVICES=1),
    }[request.param]()
    with Daemon(f"--devices={request.param}", "--memory=64MiB", env=env) as started:
        yield started


@pytest.mark.parametrize("name", NAMES)
def test_each_transport_gives_the_processs_own_bytes(served, name, tmp_path):
    count = 70_001
    expected = draw(rng_at(**WHICH), name, size=count)
    key, value = next(iter(PARAMETERS[name].items()))
    varied = np.multiply.outer(np.linspace(0.5, 1, count), value)
    if name == "binomial":
        varied = varied.round()
    if name == "multinomial":
        varied[:, -1] += 1 - varied.sum(1)
    np.save(tmp_path / "first.npy", varied)
    each = as_flags(name) | {key: None, f"{key}_file": tmp_path / "first.npy"}
    for transport in "grpc", "shm":
        made = served.sample(
            count=count, transport=transport, **as_flags(name), **WHICH
        )
        assert made.dtype == expected.dtype and np.array_equal(made, expected)
        made = served.sample(transport=transport, dtype="f32", **each, **WHICH)
        own = draw(rng_at(**WHICH), name, dtype="float32", **{key: varied})
        assert np.array_equal(made, own)


@pytest.mark.parametrize("name", ["dirichlet", "poisson", "multinomial"])
def test_summaries_are_the_processs_own(served, name):
    count, chosen = 300_000, one_component(name)
    x = np.sort(draw(rng_at(**WHICH), name, size=count, **chosen))
    ask = as_flags(name) | WHICH | chosen | {"count": count}
    own = rng_at(**WHICH).moments(
        distribution=name, size=count, **PARAMETERS[name], **chosen
    )
    assert served.moments(**ask)["variance"] == own.variance
    bins = served.json("histogram", **ask)
    assert bins["counts"] == np.histogram(x, bins["edges"])[0].tolist()
    found = served.json("quantiles", probabilities="0.25,0.99", **ask)
    assert found["values"] == [x[74_999], x[296_999]]


@pytest.mark.parametrize("name", NAMES)
def test_pythons_client_gives_them_too(daemon, name):
    expected = draw(rng_at(**WHICH), name, size=(300, 300))
    with gammad.connect(daemon.address) as client:
        made = draw(client, name, size=(300, 300), devices="cpu", **WHICH)
        assert np.array_equal(made, expected)
        batches = client.batches(
            distribution=name, size=90_000, batch=40_000, **PARAMETERS[name], **WHICH
        )
        assert np.array_equal(np.concatenate(list(batches)).ravel(), expected.ravel())
        generator = client.generator(position=rng_at(**WHICH).position)
        halves = [draw(generator, name, size=(150, 300)) for _ in range(2)]
        assert np.array_equal(np.concatenate(halves), expected)


@pytest.mark.parametrize("transport", ["grpc", "shm"])
def test_each_row_may_have_its_own_trials(served, transport, tmp_path):
    n, pvals = np.arange(70_001), [0.25, 0.7, 0.05]
    np.save(tmp_path / "n.npy", n)
    flags = as_flags("multinomial") | {"n": None, "n_file": tmp_path / "n.npy"}
    made = served.sample(transport=transport, **flags, **WHICH)
    assert np.array_equal(made, rng_at(**WHICH).multinomial(n, pvals))
    rows = gammad.default_rng(1).dirichlet(pvals, (2, 1))
    with gammad.connect(served.address) as client:
        made = client.multinomial(n, rows, devices="auto", **WHICH)
    assert np.array_equal(made, rng_at(**WHICH).multinomial(n, rows))


def test_a_row_too_wide_for_a_daemon_is_made_in_the_client(daemon):
    alpha = np.full(100_000, 0.1)
    with gammad.connect(daemon.address) as client:
        made = client.dirichlet(alpha, size=3, **WHICH)
        with pytest.raises(ValueError, match="at most 65536"):
            client.dirichlet(alpha, size=3, devices="cpu")
    assert np.array_equal(made, rng_at(**WHICH).dirichlet(alpha, size=3))
    by_flags = daemon.sample(
        distribution="dirichlet", alpha=0.1, width=100_000, count=3, **WHICH
    )
    assert np.array_equal(by_flags, made)


@pytest.mark.address
def test_gammactl_prints_rows_and_counts_as_text(daemon, tmp_path):
    (tmp_path / "alpha.txt").write_text("0.5\n2\n1\n")
    ask = {"output": "-", "count": 4, **WHICH}
    rows = daemon.ctl(
        "sample", distribution="dirichlet", alpha_file=tmp_path / "alpha.txt", **ask
    )
    found = np.loadtxt(rows.stdout.splitlines(), delimiter=",")
    assert np.array_equal(found, draw(rng_at(**WHICH), "dirichlet", size=4))
    counts = daemon.ctl("sample", distribution="poisson", lam=1e18, **ask)
    assert counts.stdout.split() == list(
        map(str, rng_at(**WHICH).poisson(1e18, size=4))
    )
    for name in "poisson", "compound_poisson_gamma":
        assert (
            daemon.ctl("moments", **as_flags(name) | {"lam": 0.1}, count=9999).stderr
            == ""
        )


@pytest.mark.address
@pytest.mark.parametrize(
    "options, message",
    [
        ({"distribution": "beta", "a": 1}, "--b is required"),
        ({"distribution": "beta", "a": 1, "b": 1, "shape": 1}, "it takes a, b"),
        (
            {"distribution": "dirichlet", "alpha": "1,x", "component": 0},
            "an entry of --alpha",
        ),
        ({"distribution": "dirichlet", "alpha": "1,2"}, "component"),
        ({"distribution": "dirichlet", "alpha": "0,0", "component": 0}, "zero"),
        (
            {"distribution": "dirichlet", "alpha": "1,2", "width": 3, "component": 0},
            "3",
        ),
        ({"a": 1, "b": 2}, "--distribution chooses"),
        ({"shape": 1, "width": 3}, "width"),
        ({"shape": 1, "dtype": "i64"}, "counts"),
    ],
)
def test_gammactl_refuses_what_does_not_go_together(daemon, options, message):
    result = daemon.ctl("moments", count=9, **options)
    assert result.returncode == 2 and message in result.stderr, result.stderr


@pytest.mark.address
@pytest.mark.parametrize(
    "spec, message",
    [
        (
            {
                "distribution": "poisson",
                "parameters": {"lam": 1e19},
                "dtype": "DTYPE_I64",
            },
            "int64",
        ),
        (
            {"distribution": "dirichlet", "width": 2**20, "parameters": {"alpha": 1}},
            "65536",
        ),
        ({"distribution": "dirichlet", "width": 3, "row": [1, 2]}, "row"),
        (
            {"distribution": "gamma_cdf", "parameters": {"x": 1, "shape": 1}},
            "one of: gamma",
        ),
    ],
)
def test_the_daemon_checks_for_itself(stock, pb, spec, message):
    request = pb.SampleRequest(spec=spec | {"count": 1})
    code = grpc.StatusCode.INVALID_ARGUMENT
    assert message in refusal(code, lambda: list(stock.Sample(request)))


@pytest.mark.parametrize("before_first_use", [True, False])
def test_a_tile_that_makes_wrong_betas_serves_none(daemon, tmp_path, before_first_use):
    faults, ask = Faults(tmp_path), as_flags("beta") | {"seed": 1, "count": 2000}
    env = level_zero(ZE_AFFINITY_MASK=0, **faults.env)
    with Daemon("--devices=ze,cpu", env=env) as mixed:
        if not before_first_use:
            for _ in range(4):
                mixed.sample(devices="ze:0", **ask)
        mixed.wait_until_idle()
        faults.set("ze:0=corrupt-all")
        wait_until(
            lambda: mixed.ctl("sample", devices="ze:0", output="-", **ask).returncode,
            "a check",
        )
        reason = mixed.devices()["ze:0"]["reason"]
        assert " beta" in reason
        assert np.array_equal(mixed.sample(**ask), daemon.sample(**ask))


def test_verify_passes_every_distribution(daemon):
    report = daemon.json("verify", distribution="all", shapes=2, count=20_000, seed=1)
    (device,) = report["devices"]
    assert report["passed"]
    assert {row["distribution"] for row in device["shapes"]} == {"gamma", *NAMES}
    table = daemon.ctl(
        "verify", distribution="beta,poisson", count=10_000, seed=1
    ).stdout
    assert "a 2.5, b 1.5" in table and "lam 30" in table and table.endswith("Passed.\n")


@pytest.mark.parametrize(
    "name, suffix",
    [
        ("dirichlet", "npy"),
        ("dirichlet", "bin"),
        ("poisson", "bin"),
        ("poisson", "csv"),
        ("normal", "csv"),
    ],
)
def test_gammactl_audits_what_it_has_written(daemon, tmp_path, name, suffix):
    path = tmp_path / f"x.{suffix}"
    assert (
        daemon.ctl(
            "sample", output=path, count=50_000, seed=1, **as_flags(name)
        ).returncode
        == 0
    )
    words = [f"--{k}={v}" for k, v in (as_flags(name) | one_component(name)).items()]
    result = run("gammactl", "audit", path, *words)
    assert result.returncode == 0 and f"against {name} with" in result.stdout, (
        result.stdout + result.stderr
    )
