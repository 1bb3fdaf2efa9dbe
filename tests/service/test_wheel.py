"""The package as pip builds it from the working tree, in a clean environment."""

import shutil
import subprocess
import sys

from harness import BUILD, ROOT, environment


def test_a_wheel_of_the_working_tree_runs_the_reference_experiment(tmp_path):
    def output(*command):
        result = subprocess.run(
            command, cwd=tmp_path, env=environment(), capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    # What a commit of everything would hold, so nothing that was built here.
    listing = ["ls-files", "--cached", "--others", "--exclude-standard", "-z"]
    for name in output("git", "-C", ROOT, *listing).split("\0"):
        if (ROOT / name).is_file():
            (tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, tmp_path / "source" / name)

    output(sys.executable, "-m", "venv", "clean")
    programs = tmp_path / "clean/bin"
    # The GPU kernels would take minutes to compile again.
    kernels = f"--config-settings=cmake.define.GAMMAD_MODULES_FROM={BUILD}/modules"
    output(programs / "pip", "wheel", "--no-deps", kernels, tmp_path / "source")
    output(programs / "pip", "install", *tmp_path.glob("gammad-*.whl"))
    example = ROOT / "examples/reference_experiment.py"
    assert output(programs / "python", example).endswith("Passed.\n")
    assert output(programs / "gammactl", "--version") == output(
        programs / "gammad", "--version"
    )
    (package,) = tmp_path.glob("clean/lib/*/site-packages/gammad")
    assert (package / "py.typed").exists()
    for module in (sources := ROOT / "client/python/gammad").rglob("*.py"):
        assert (
            package / module.relative_to(sources)
        ).read_bytes() == module.read_bytes()
