"""The package as pip builds it from the working tree."""

import shutil

from harness import BUILD, ROOT
from wheels import check_wheel_in, output


def test_pip_builds_a_wheel_of_the_working_tree(tmp_path):
    # What a commit of everything would hold, so nothing that was built here.
    listing = ["ls-files", "--cached", "--others", "--exclude-standard", "-z"]
    for name in output(ROOT, "git", *listing).split("\0"):
        if (ROOT / name).is_file():
            (tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, tmp_path / "source" / name)
    # The GPU kernels would take minutes to compile again.
    kernels = f"--config-settings=cmake.define.GAMMAD_MODULES_FROM={BUILD}/modules"
    output(tmp_path, BUILD / "venv/bin/pip", "wheel", "--no-deps", kernels, "./source")
    check_wheel_in(tmp_path)
