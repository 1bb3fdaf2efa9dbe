"""The package as a wheel of this build, in a clean environment."""

from harness import BUILD, ROOT
from wheels import check_wheel_in, output


def test_a_wheel_of_the_build_runs_the_reference_experiment(tmp_path):
    output(tmp_path, ROOT / "deploy/wheel.sh", BUILD, tmp_path)
    check_wheel_in(tmp_path)
