"""The package as pip builds it from the working tree."""

import os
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
    # As on a machine that has no nvcc.
    hidden = "-Ccmake.define.CMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON"
    path = [p for p in os.get_exec_path() if not shutil.which("nvcc", path=p)]
    pip = BUILD / "tools/bin/python3.12", "-m", "pip"
    output(
        tmp_path, *pip, "wheel", "--no-deps", hidden, "./source", PATH=":".join(path)
    )
    check_wheel_in(tmp_path, pip[0])
