"""gammactl as its user sees it."""

import os
import pty
import re
import resource
import signal
import subprocess

import numpy as np
import pytest
from harness import NUMPY_TYPES, PATIENCE, Client, environment, run, wait_until, widen

SPEC = {"shape": 0.4, "scale": 7, "count": 3001, "seed": 5}


@pytest.mark.parametrize("dtype", NUMPY_TYPES)
def test_every_format_holds_the_same_values(daemon, tmp_path, dtype):
    spec = SPEC | {"dtype": dtype, "log": True}
    for name in ("x.npy", "x.bin", "x.CSV"):
        assert daemon.ctl("sample", output=tmp_path / name, **spec).returncode == 0
    values = np.load(tmp_path / "x.npy")
    assert values.dtype == NUMPY_TYPES[dtype] and values.shape == (3001,)
    assert (tmp_path / "x.bin").read_bytes() == values.tobytes()
    assert np.array_equal(np.loadtxt(tmp_path / "x.CSV"), widen(values))
    printed = daemon.ctl("sample", output="-", **spec).stdout
    assert printed == (tmp_path / "x.CSV").read_text()
    assert len(list(tmp_path.iterdir())) == 3


def test_batch_size_does_not_change_the_samples(daemon):
    assert np.array_equal(daemon.sample(batch=1, **SPEC), daemon.sample(**SPEC))


def test_sample_reports_the_seed_that_it_drew(daemon):
    first = daemon.ctl("sample", shape=2, count=3, output="-")
    seed = re.search(r"--seed (\d+)", first.stderr)[1]
    again = daemon.ctl("sample", shape=2, count=3, output="-", seed=seed)
    assert (again.stdout, again.stderr) == (first.stdout, "")


@pytest.mark.parametrize("command", [{"output": "-"}, {"json": True}])
def test_many_zeros_point_to_log(daemon, command):
    name = "sample" if "output" in command else "moments"
    spec = {"count": 1000, "seed": 1} | command
    assert "--log" in daemon.ctl(name, shape=0.001, **spec).stderr
    assert daemon.ctl(name, shape=0.001, log=True, **spec).stderr == ""
    assert daemon.ctl(name, shape=2, **spec).stderr == ""


@pytest.mark.parametrize(
    "text, count",
    [("1e3", 1000), ("2.5E+2", 250), ("010", 10), (" 7 ", 7), ("1200e-2", 12)],
)
def test_counts_are_read_as_people_type_them(daemon, text, count):
    assert daemon.moments(shape=2, count=text)["count"] == count


def test_large_whole_numbers_are_exact(daemon):
    seed = daemon.moments(shape=2, count=1, seed="1.8446744073709551615e19")["seed"]
    assert seed == 2**64 - 1


def test_json_keeps_infinity_apart_from_undefined(daemon):
    moments = daemon.moments(shape=2, scale=1e308, count=100, seed=1)
    assert moments["max"] == np.inf and moments["mean"] is None


def test_moments_in_text_are_those_in_json(daemon):
    lines = daemon.ctl("moments", **SPEC).stdout.splitlines()
    text = dict(line.split(maxsplit=1) for line in lines)
    for name in ("mean", "variance", "skewness", "excess_kurtosis", "min", "max"):
        assert float(text[name]) == daemon.moments(**SPEC)[name]


@pytest.mark.parametrize(
    "change, message",
    [
        ({"shape": "nan"}, "shape is nan"),
        ({"shape": "1,5"}, '--shape is "1,5"; it must be a number'),
        ({"shape": None}, "--shape is required"),
        ({"rate": 2}, "give only one"),
        ({"count": "-1"}, '--count is "-1"; it must be a whole number'),
        ({"count": "1.5"}, "--count"),
        ({"count": "1e30"}, "--count"),
        ({"count": "1e17"}, "at most 2^56"),
        ({"seed": 2**64}, "--seed"),
        ({"dtype": "f8"}, "f64, f32, f16 or bf16"),
        ({"algorithm": 2**32 + 1}, "the only version is 1"),
        ({"devices": "gpu"}, 'devices has "gpu"'),
        ({"devices": "gpu", "count": 0}, 'devices has "gpu"'),
        ({"output": "x.txt"}, "it must end in .npy, .csv or .bin"),
        ({"output": "no/such/x.npy"}, "No such file or directory"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(daemon, tmp_path, change, message):
    command = daemon.command("sample", **SPEC | {"output": "x.npy"} | change)
    result = run("gammactl", *command[1:], cwd=tmp_path)
    assert result.returncode == 2 and message in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_backend_without_a_device_exits_3(daemon):
    result = daemon.ctl("moments", devices="cpu,cuda", **SPEC)
    assert result.returncode == 3 and "devices has cuda" in result.stderr


def test_no_daemon_says_how_to_start_one(daemon):
    missing = f"unix:{daemon.folder}/none"
    result = run("gammactl", "devices", env={"GAMMAD_SERVER": missing})
    assert result.returncode == 3
    assert f"Start one with `gammad --listen {missing}`" in result.stderr
    both = {"GAMMAD_SERVER": f"{missing}, {daemon.address}"}
    assert "cpu:0" in run("gammactl", "devices", env=both).stdout


@pytest.mark.parametrize("command", [[], ["devices"], ["sample"], ["moments"]])
def test_help_has_examples(command):
    result = run("gammactl", *command, "--help")
    assert result.returncode == 0 and "Examples:\n  gamma" in result.stdout


@pytest.mark.parametrize(
    "words, message",
    [
        (["moment", "--shape", "2"], 'unknown subcommand "moment"; it must be one of'),
        (["--server", "unix:none", "smaple"], 'unknown subcommand "smaple"'),
        (["sample", "--outptu", "x.npy"], 'unknown argument "--outptu"'),
        (["moments", "--sahpe", "2"], "--sahpe"),
        ([], "A subcommand is required"),
    ],
)
def test_an_unknown_word_is_named(words, message):
    result = run("gammactl", *words)
    assert result.returncode == 2 and message in result.stderr


@pytest.mark.parametrize(
    "name, shown",
    [
        ("größe-形状-🎲.npy", "größe-形状-🎲.npy"),
        ('a\n"b\x1b[0m', r"a\n\"b\x1b[0m"),
        ("é\u0085\u2028\u202ex", r"é\xc2\x85\xe2\x80\xa8\xe2\x80\xaex"),
        (os.fsdecode(b"gr\xf6n-\xe5\xbd"), r"gr\xf6n-\xe5\xbd"),
        ("形" * 70, "形" * 67 + "..."),
    ],
)
def test_names_are_shown_as_typed_and_on_one_line(tmp_path, name, shown):
    result = run("gammactl", "audit", name, "--shape=2", cwd=tmp_path)
    assert result.stderr == (
        f'gammactl: cannot read "{shown}": No such file or directory\n'
    )


def test_bars_show_the_bins_when_most_values_lie_outside_them(daemon):
    spec = {"shape": 0.1, "count": 10**6, "seed": 1, "edges": "1,2,3"}
    rows = daemon.ctl("histogram", **spec).stdout.splitlines()
    below, first, second = (row.split()[4] for row in rows[1:4])
    assert below.endswith("#>") and first.count("#") > 25
    assert 5 <= second.count("#") <= 7  # It expects 22% as many.


# By signal(7), these are all that do not end a process.
HARMLESS = {
    getattr(signal, f"SIG{name}")
    for name in ("CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "WINCH")
}
ENDING = [n for n in signal.valid_signals() - HARMLESS if not 35 < n < signal.SIGRTMAX]


@pytest.mark.parametrize("how", sorted(map(int, ENDING)))
def test_an_interrupted_sample_leaves_the_old_file(daemon, tmp_path, how):
    def as_from_a_shell():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if how != signal.SIGKILL:
            signal.signal(how, signal.SIG_DFL)

    target = tmp_path / "x.csv"
    target.write_text("old")
    with Client(
        daemon.command("sample", shape=2, count="1e9", seed=1, output=target),
        preexec_fn=as_from_a_shell,
    ) as client:
        wait_until(lambda: len(list(tmp_path.iterdir())) == 2, "output")
        client.send_signal(how)
        assert client.wait(PATIENCE) == -how
    assert target.read_text() == "old"
    assert how == signal.SIGKILL or list(tmp_path.iterdir()) == [target]


def test_a_full_disk_leaves_no_file(daemon, tmp_path):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    command = daemon.command("sample", output=tmp_path / "x.npy", **SPEC)
    result = run("gammactl", *command[1:], preexec_fn=limit_files)
    assert result.returncode == 2 and "File too large" in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_output_through_a_link_keeps_the_link(daemon, tmp_path):
    (tmp_path / "data").write_text("old")
    (tmp_path / "x.bin").symlink_to("data")
    assert daemon.ctl("sample", output=tmp_path / "x.bin", **SPEC).returncode == 0
    assert (tmp_path / "x.bin").is_symlink()
    assert (tmp_path / "data").stat().st_size == 8 * SPEC["count"]


def test_output_through_dangling_links_makes_the_file_at_their_end(daemon, tmp_path):
    (tmp_path / "scratch").mkdir()
    (tmp_path / "x.bin").symlink_to("scratch/next")
    (tmp_path / "scratch/next").symlink_to("data")
    assert daemon.ctl("sample", output=tmp_path / "x.bin", **SPEC).returncode == 0
    assert (tmp_path / "x.bin").is_symlink() and (
        tmp_path / "scratch/next"
    ).is_symlink()
    assert (tmp_path / "scratch/data").stat().st_size == 8 * SPEC["count"]


@pytest.mark.parametrize(
    "target, message", [("no/such", "No such file"), ("x.bin", "symbolic links")]
)
def test_a_link_that_leads_nowhere_stays(daemon, tmp_path, target, message):
    (link := tmp_path / "x.bin").symlink_to(target)
    result = daemon.ctl("sample", output=link, **SPEC)
    assert result.returncode == 2 and message in result.stderr
    assert link.is_symlink() and list(tmp_path.iterdir()) == [link]


@pytest.mark.parametrize("command", ["moments", "sample"])
def test_long_work_shows_progress_on_a_terminal(daemon, tmp_path, command):
    (tmp_path / "x.bin").symlink_to(os.devnull)
    output = tmp_path / "x.bin" if command == "sample" else None
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        daemon.command(command, shape=2, count="1e13", seed=1, output=output),
        stderr=terminal,
        env=environment(),
    ) as client:
        os.close(terminal)
        try:
            shown = os.read(screen, 1000)
        finally:
            client.kill()
            os.close(screen)
    assert re.search(rb"% of 1e\+13 samples, .* left", shown)
