"""What any wheel of the package must do."""

import subprocess
import sys

from harness import ROOT, environment


def output(folder, *command):
    result = subprocess.run(
        command, cwd=folder, env=environment(), capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def check_wheel_in(folder):
    (wheel,) = folder.glob("gammad-*-cp3*-linux_*.whl")
    output(folder, sys.executable, "-m", "venv", "clean")
    programs = folder / "clean/bin"
    output(folder, programs / "pip", "install", "--no-compile", wheel)
    example = ROOT / "examples/reference_experiment.py"
    assert output(folder, programs / "python", example).endswith("Passed.\n")
    for program in "gammad", "gammactl":
        assert wheel.name.split("-")[1] in output(
            folder, programs / program, "--version"
        )
    (package,) = folder.glob("clean/lib/*/site-packages/gammad")
    assert (package / "py.typed").exists()
    for module in (sources := ROOT / "client/python/gammad").rglob("*.py"):
        assert (
            package / module.relative_to(sources)
        ).read_bytes() == module.read_bytes()
