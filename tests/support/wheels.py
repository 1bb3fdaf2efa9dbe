"""What any wheel of the package must do."""

import subprocess
import sys

from harness import BUILD, PATIENCE, ROOT, cuda, environment


def output(folder, *command, **env):
    result = subprocess.run(
        command,
        cwd=folder,
        env=environment(**env),
        capture_output=True,
        text=True,
        timeout=2 * PATIENCE,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def check_wheel_in(folder, python=sys.executable):
    (wheel,) = folder.glob("gammad-*-cp3*-linux_*.whl")
    output(folder, python, "-m", "venv", "clean")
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
    assert (package / "bridge/gammad/sycl.hpp").exists()
    if (BUILD / "test_drivers/cuda").exists():
        daemon = (
            "import gammad; print(*gammad.local('cuda').moments(2, size=9).devices)"
        )
        used = output(folder, programs / "python", "-c", daemon, **cuda())
        assert used.startswith("cuda:")
    for module in (sources := ROOT / "client/python/gammad").rglob("*.py"):
        assert (
            package / module.relative_to(sources)
        ).read_bytes() == module.read_bytes()
