"""The package as pip builds it from the last commit, in a clean environment."""

import subprocess
import sys

from harness import ROOT, environment


def test_a_wheel_from_a_git_url_runs_the_reference_experiment(tmp_path):
    def output(*command):
        result = subprocess.run(
            command, cwd=tmp_path, env=environment(), capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    output(sys.executable, "-m", "venv", "clean")
    programs = tmp_path / "clean/bin"
    output(programs / "pip", "wheel", "--no-deps", f"git+{ROOT.as_uri()}")
    output(programs / "pip", "install", *tmp_path.glob("gammad-*.whl"))
    example = ROOT / "client/examples/reference_experiment.py"
    assert output(programs / "python", example).endswith("Passed.\n")
    assert output(programs / "gammactl", "--version") == output(
        programs / "gammad", "--version"
    )
    assert list(tmp_path.glob("clean/lib/*/site-packages/gammad/py.typed"))
