"""gammactl as its user sees it."""

import contextlib
import functools
import os
import pty
import re
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import (
    NUMPY_TYPES,
    PATIENCE,
    SANITIZED,
    Client,
    environment,
    run,
    wait_until,
    widen,
)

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
        (["distributions", "a\x1b[0m\nb"], r"a\x1b[0m\x0ab"),
    ],
)
def test_an_unknown_word_is_named(words, message):
    result = run("gammactl", *words)
    assert result.returncode == 2 and message in result.stderr


@pytest.mark.parametrize(
    "words, message",
    [
        (
            ["--server=unix:a", "health", "--server=unix:b"],
            "--server: it is given twice",
        ),
        (["--retry-for=1", "distributions"], "distributions uses no daemon"),
        (["--server=unix:a", "audit", "x", "--shape=2"], "audit uses no daemon"),
        (["health", "--server", ""], "--server: its value is empty"),
        (["health", "--server", " ,"], "--server: its value is empty"),
        (["health", "--token-file", ""], "--token-file: its value is empty"),
        (["health", "--retry-for=nan"], "from 0 to 1e9"),
        (["moments", "--shape=2", "--count=1", "--log", "--log=0"], "--log"),
        (["moments", "--shape=2", "--count=1", "--count=2"], "--count"),
        (["moments", "--shape=2", "--count=100,2"], "it must be a whole number"),
        (["moments", "--shape=2", "--count=1", "--width=0"], "--width is 0"),
    ],
)
def test_no_flag_is_ignored(daemon, words, message):
    result = run("gammactl", *words, env={"GAMMAD_SERVER": daemon.address})
    assert result.returncode == 2 and message in result.stderr


def test_the_connections_flags_may_precede_the_command(daemon):
    result = run("gammactl", "--server", daemon.address, "health", "--retry-for=1")
    assert result.stdout == "serving\n"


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


def is_writing_in(folder, client):
    for link in Path(f"/proc/{client.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            if link.readlink().parent == folder and link.stat().st_size != 0:
                return True
    return False


@pytest.mark.parametrize("how", sorted(map(int, ENDING)))
def test_an_interrupted_sample_leaves_the_old_file(daemon, tmp_path, how):
    def as_from_a_shell():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if how != signal.SIGKILL:
            signal.signal(how, signal.SIG_DFL)

    target = tmp_path / "x.csv"
    target.write_text("old")
    with Client(
        daemon.command("sample", shape=2, count="1e9", batch=1000, output=target),
        preexec_fn=as_from_a_shell,
    ) as client:
        wait_until(lambda: is_writing_in(tmp_path, client), "output")
        client.send_signal(how)
        assert client.wait(PATIENCE) == -how
    assert target.read_text() == "old" and list(tmp_path.iterdir()) == [target]


# It makes a file system look like NFS.
NO_UNNAMED_FILES = """
#define _GNU_SOURCE
#include <errno.h>
#include <linux/fcntl.h>
int openat(int, const char*, int, ...);
int open(const char* path, int flags, int mode) {
  if ((flags & O_TMPFILE) != O_TMPFILE) return openat(AT_FDCWD, path, flags, mode);
  errno = EOPNOTSUPP;
  return -1;
}
"""


@pytest.mark.skipif(SANITIZED, reason="a sanitizer must be the first library")
def test_a_file_that_needs_a_hidden_name_is_removed_too(daemon, tmp_path):
    shim = tmp_path / "shim.so"
    compiler = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", shim]
    subprocess.run(compiler, input=NO_UNNAMED_FILES, text=True, check=True)
    (folder := tmp_path / "out").mkdir()
    env = environment(LD_PRELOAD=shim)
    command = daemon.command("sample", shape=2, output=folder / "x.csv")
    with Client(
        [*command, "--count=1e9"],
        env=env,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as client:
        wait_until(lambda: is_writing_in(folder, client), "output")
        assert [path.suffix for path in folder.iterdir()] == [".partial"]
        os.killpg(client.pid, signal.SIGKILL)
        client.communicate(timeout=PATIENCE)
    assert list(folder.iterdir()) == []
    subprocess.run([*command, "--count=3"], env=env, check=True)
    assert [len(path.read_text().split()) for path in folder.iterdir()] == [3]


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_an_input_is_never_the_output(daemon, tmp_path, link):
    (path := tmp_path / "p.csv").write_text("0.5\n2.5\n")
    output = tmp_path / "q.csv" if link else path
    if link:
        link(path, output)
    result = daemon.ctl("sample", shape=2, rate_file=path, output=output)
    assert result.returncode == 2 and "it is the input" in result.stderr
    with open(output, "a") as file:
        command = daemon.command("sample", shape_file=path, output="-")
        assert subprocess.run(command, stdout=file).returncode == 2
    assert output.read_text() == "0.5\n2.5\n"


def test_a_files_mode_is_obeyed_and_kept(daemon, tmp_path):
    (path := tmp_path / "x.csv").write_text("old")
    path.chmod(0o444)
    result = daemon.ctl("sample", output=path, **SPEC)
    assert result.returncode == 2 and "it is read-only" in result.stderr
    assert path.read_text() == "old"
    path.chmod(0o660)
    subprocess.run(
        daemon.command("sample", output=path, **SPEC), umask=0o77, check=True
    )
    assert path.read_text() != "old" and path.stat().st_mode & 0o777 == 0o660


def test_a_link_to_standard_output_appends_as_the_shell_asks(daemon, tmp_path):
    (tmp_path / "out.bin").symlink_to("/dev/stdout")
    (path := tmp_path / "all").write_text("old")
    with open(path, "a") as file:
        command = daemon.command("sample", output=tmp_path / "out.bin", **SPEC)
        subprocess.run(command, stdout=file, check=True)
    assert path.read_bytes() == b"old" + daemon.sample(**SPEC).tobytes()


@pytest.mark.skipif(SANITIZED, reason="a sanitizer reserves terabytes")
@pytest.mark.parametrize("kind", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
def test_any_limit_on_memory_gives_the_result_or_a_message(daemon, tmp_path, kind):
    command = daemon.command("sample", shape=2, count="1e6", output=tmp_path / "x.npy")
    statuses = []
    limit = 2 << 20
    while statuses[-5:] != [0] * 5:
        result = run(
            "gammactl",
            *command[1:],
            preexec_fn=functools.partial(resource.setrlimit, kind, (limit, limit)),
        )
        limit += limit // 16
        # Below some limit, the loader fails before any of our code has run.
        if statuses or result.stderr.startswith("gammactl: "):
            statuses.append(result.returncode)
            assert result.returncode == 0 or (
                result.returncode == 2 and "out of memory" in result.stderr
            ), (limit, result.stderr)
        assert limit < 1 << 32
    assert statuses[0] == 2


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
