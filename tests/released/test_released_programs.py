"""Programs that were written for the release print the same with today's installation.

They are its examples, and those of callers/. What they should print is what they print
on the release's own library, package and daemon.
"""

import dataclasses
import json
import sys

import pytest
import transcripts
from harness import Daemon, level_zero
from planting import edited, edited_copy, wrapper
from release import EXAMPLES, HERE, attempt, output
from transcripts import differences


@pytest.fixture(params=["compiled_then", "rebuilt"])
def programs(request):
    return request.getfixturevalue(request.param)


def on(version, daemon):
    return version.env | {"GAMMAD_SERVER": daemon.address}


@pytest.fixture(scope="module")
def expected(released, released_daemon, compiled_then, tmp_path_factory):
    work, server = tmp_path_factory.mktemp("expected"), released_daemon.address
    gammactl, env = released.program("gammactl"), on(released, released_daemon)
    return {
        "examples": transcripts.of_compiled_examples(compiled_then, work, **env),
        "callers": transcripts.of_callers(compiled_then, released, server),
        "gammactl": transcripts.of_gammactl(gammactl, server, work),
    }


def test_the_library_and_the_package_are_really_swapped(released, today, programs):
    for version in (released, today):
        for program in programs.iterdir():
            assert f"=> {version.library} " in output("ldd", program, **version.env)
        script = "import gammad; print(gammad.__file__)"
        found = output(sys.executable, "-c", script, **version.env)
        assert found.startswith(f"{version.python}/")


def test_compiled_examples(expected, programs, today, todays_daemon, tmp_path):
    env = on(today, todays_daemon)
    found = transcripts.of_compiled_examples(programs, tmp_path, **env)
    assert not differences(expected["examples"], found)


def test_python_examples(released, released_daemon, today, todays_daemon, tmp_path):
    then = transcripts.of_python_examples(released, released_daemon.address, tmp_path)
    now = transcripts.of_python_examples(today, todays_daemon.address, tmp_path)
    assert not differences(then, now)


def test_the_rest_of_the_api(expected, programs, today, todays_daemon):
    found = transcripts.of_callers(programs, today, todays_daemon.address)
    assert not differences(expected["callers"], found)


def reference_complaints(printed, daemon, gammactl):
    """The reference experiment draws its seeds, so the release repeats each row."""
    header, *rows, verdict = printed.splitlines()
    assert len(rows) == 4 and verdict.startswith("Passed"), printed
    complaints = []
    for line in rows:
        row = dict(zip(header.split(), line.split(), strict=True))
        command = [gammactl, "moments", f"--server={daemon.address}", "--count=1e7"]
        options = [f"--shape={row['shape']}", f"--seed={row['seed']}", "--json"]
        moments = json.loads(output(*command, *options))
        # It prints six decimals.
        complaints += [
            f"the {name} should be {moments[name]} in: {line}"
            for name in ("mean", "variance")
            if abs(float(row[name]) - moments[name]) > 0.51e-6
        ]
    return complaints


def test_the_reference_experiment(
    programs, released, released_daemon, today, todays_daemon
):
    printed = output(programs / "reference_experiment", **on(today, todays_daemon))
    gammactl = released.program("gammactl")
    assert not reference_complaints(printed, released_daemon, gammactl)


def test_the_reference_experiment_in_python(released, released_daemon, today, tmp_path):
    printed = output(sys.executable, EXAMPLES / "reference_experiment.py", **today.env)
    gammactl = released.program("gammactl")
    assert not reference_complaints(printed, released_daemon, gammactl)

    other = wrapper(gammactl, tmp_path / "other", 'exec "$real" "$@" --stream=1')
    assert reference_complaints(printed, released_daemon, other)


def test_the_gpu_example_with_either_library_and_either_daemon(
    released, today, compiled_then, rebuilt
):
    tile = level_zero(ZE_AFFINITY_MASK="0")

    def simulate(programs, client, daemon):
        return output(programs / "level_zero_simulation", **on(client, daemon), **tile)

    with Daemon("--devices=ze", env=tile, program=released.program("gammad")) as old:
        then = simulate(compiled_then, released, old)
        assert simulate(compiled_then, today, old) == then
    with Daemon("--devices=ze", env=tile, program=today.program("gammad")) as new:
        assert simulate(compiled_then, released, new) == then
        assert simulate(compiled_then, today, new) == then
        assert simulate(rebuilt, today, new) == then


@pytest.mark.parametrize(
    ("client", "daemon"),
    [
        ("released", "todays_daemon"),
        ("today", "released_daemon"),
        ("today", "todays_daemon"),
    ],
)
def test_clients_and_daemons_of_either_version_work_together(
    expected, compiled_then, request, tmp_path, client, daemon
):
    version = request.getfixturevalue(client)
    server = request.getfixturevalue(daemon).address
    found = transcripts.of_gammactl(version.program("gammactl"), server, tmp_path)
    assert not differences(expected["gammactl"], found)
    found = transcripts.of_callers(compiled_then, version, server)
    assert not differences(expected["callers"], found)


RATE_AS_SCALE = """
int gammad_next_with_scale(void*, double, double, double*);
int gammad_next_with_rate(void* generator, double shape, double rate, double* x) {
  return gammad_next_with_scale(generator, shape, rate, x);
}
"""


@pytest.mark.parametrize(
    "command, options",
    [
        ("moments", {"distribution": "beta", "a": 1, "b": 2}),
        ("histogram", {"distribution": "inverse_gamma", "shape": 2}),
        ("sample", {"distribution": "poisson", "lam": 2, "transport": "shm"}),
        ("sample", {"distribution": "inverse_gamma", "shape_file": "a.txt"}),
        ("quantiles", {"shape": 2, "probabilities": 0.5}),
    ],
)
def test_a_released_daemon_refuses_what_is_new_and_the_client_says_why(
    released_daemon, tmp_path, monkeypatch, command, options
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text("1\n2\n")
    output_file = "-" if command == "sample" else None
    result = released_daemon.ctl(command, count=2, output=output_file, **options)
    assert result.returncode != 0 and result.stdout == ""
    assert "too old" in result.stderr, result.stderr


def test_a_library_that_reads_a_rate_as_a_scale_is_caught(
    expected, compiled_then, released, released_daemon, tmp_path
):
    source, planted = tmp_path / "planted.c", tmp_path / "planted.so"
    source.write_text(RATE_AS_SCALE)
    output("gcc", "-shared", "-fPIC", source, "-o", planted)
    env = on(released, released_daemon) | {"LD_PRELOAD": planted}
    found = transcripts.of_compiled_examples(compiled_then, tmp_path, **env)
    report = "".join(differences(expected["examples"], found))
    assert "checkpoint_c" in report and "checkpoint_fortran" in report


def test_a_package_that_drops_the_stream_is_caught(
    expected, compiled_then, released, released_daemon, tmp_path
):
    change = ("_client.py", "stream=self._stream", "stream=0")
    edited_copy(released.python / "gammad", tmp_path / "gammad", change)
    planted = dataclasses.replace(released, python=tmp_path)
    found = transcripts.of_callers(compiled_then, planted, released_daemon.address)
    assert "/Python/" in "".join(differences(expected["callers"], found))


def test_a_daemon_that_drops_a_field_is_caught(
    expected, released, released_daemon, tmp_path
):
    # To the client, that looks the same as not having sent the field.
    body = 'exec "$real" "${@/--stream=7/--stream=0}"'
    planted = wrapper(released.program("gammactl"), tmp_path / "planted", body)
    found = transcripts.of_gammactl(planted, released_daemon.address, tmp_path)
    report = "".join(differences(expected["gammactl"], found))
    assert [step for step in found if f"/{step}" not in report] == ["devices"]


@pytest.mark.parametrize(
    ("change", "word"),
    [
        (("saved", "text"), "saved"),
        (("(self, server, fallback,", "(self, fallback, server,"), "fallback"),
        (("gammad_no_memory", "gammad_full"), "gammad_no_memory"),
    ],
)
def test_a_changed_fortran_module_is_caught(released, tmp_path, change, word):
    module = tmp_path / "gammad.f90"
    module.write_text(edited((released.shared_files / module.name).read_text(), change))
    check = ["gfortran", "-fsyntax-only", f"-I{released.shared_files}", f"-J{tmp_path}"]
    output(*check, module)
    result = attempt(*check, HERE / "callers/caller.f90")
    assert result.returncode != 0 and word in result.stderr
