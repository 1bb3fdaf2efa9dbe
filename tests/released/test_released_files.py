"""The release's positions and sample files open with the same meaning."""

import json
import sys

import numpy as np
import pytest
from harness import flags, widen
from release import output
from transcripts import differences

SPEC = {"shape": 2.5, "rate": 3, "seed": 42, "count": 5000}

SAVE_POSITIONS = """
import gammad
client = gammad.connect()
for seed, stream, drawn in [(0, 0, 0), (42, 7, 1000), (2**64 - 1, 2**64 - 2, 3)]:
    generator = client.generator(seed, stream=stream)
    generator.gamma(1, size=drawn)
    print(generator.position)
"""
# Goes on from the position in a file, as the checkpoint examples do.
GO_ON = """
import gammad, pathlib, sys
saved = pathlib.Path(sys.argv[1])
generator = gammad.connect().generator(position=saved.read_text())
print(generator.gamma([0.5, 1, 1.5], rate=3).tolist())
saved.write_text(generator.position)
"""


def test_positions_go_on_from_the_same_place(
    released, today, released_daemon, compiled_then, tmp_path
):
    server = {"GAMMAD_SERVER": released_daemon.address}
    commands = [[compiled_then / "checkpoint_c"], [sys.executable, "-c", GO_ON]]

    def go_on(version, position):
        found, saved = [], tmp_path / "position"
        for command in commands:
            saved.write_text(position)
            found += [
                output(*command, saved, **server, **version.env),
                saved.read_text(),
            ]
        return found

    saved = output(sys.executable, "-c", SAVE_POSITIONS, **server, **released.env)
    first, second, third = saved.splitlines()
    # The release also read what an editor on Windows makes of a position.
    for position in (first, second, f"\ufeff{third}\r\n"):
        then = go_on(released, position)
        assert not differences(then, go_on(today, position))

    # A reader that took the offset for one less would be caught.
    planted = third.replace("offset=3", "offset=2")
    assert differences(then, go_on(today, planted))


def write(version, daemon, path, **options):
    command = flags(server=daemon.address, output=path, **SPEC | options)
    output(version.program("gammactl"), "sample", *command)
    return path


def audit(version, path, dtype):
    gammactl = version.program("gammactl")
    options = flags(shape=SPEC["shape"], rate=SPEC["rate"], dtype=dtype, json=True)
    report = json.loads(output(gammactl, "audit", path, *options))
    # An audit may gain checks. These figures depend on the values alone.
    figures = ("passed", "count", "dtype", "distinct", "fitted_shape", "fitted_rate")
    return {name: report[name] for name in figures}


def draw_with_shapes(version, daemon, path, **options):
    """Samples whose shapes are a file's values. Any misread value changes one."""
    options |= {"server": daemon.address, "seed": 1, "log": True, "output": "-"}
    command = ["sample", *flags(shape_file=path, **options)]
    return output(version.program("gammactl"), *command).splitlines()


@pytest.mark.parametrize("dtype", ["f64", "f32", "f16", "bf16"])
@pytest.mark.parametrize("suffix", ["npy", "bin", "csv"])
def test_sample_files_are_written_and_read_alike(
    released, today, released_daemon, tmp_path, suffix, dtype
):
    daemon = released_daemon
    old = write(released, daemon, tmp_path / f"old.{suffix}", dtype=dtype)
    new = write(today, daemon, tmp_path / f"new.{suffix}", dtype=dtype)
    assert old.read_bytes() == new.read_bytes()

    # The release read only .npy files, so it gets the same values in one of those.
    twin = write(released, daemon, tmp_path / "twin.npy", dtype=dtype)
    assert not differences(audit(released, twin, dtype), audit(today, old, dtype))

    np.save(twin, np.loadtxt(old) if suffix == "csv" else widen(np.load(twin)))
    untyped = suffix == "bin" or (suffix, dtype) == ("npy", "bf16")
    drawn = draw_with_shapes(today, daemon, old, file_dtype=dtype if untyped else None)
    assert not differences(draw_with_shapes(released, daemon, twin), drawn)


def test_one_misread_value_is_caught(released, today, released_daemon, tmp_path):
    path = write(released, released_daemon, tmp_path / "old.npy")
    audited = audit(released, path, "f64")
    drawn = draw_with_shapes(released, released_daemon, path)
    values = np.load(path)
    values[1234] = np.float32(values[1234])
    np.save(path, values)
    assert differences(audited, audit(today, path, "f64"))
    assert len(differences(drawn, draw_with_shapes(today, released_daemon, path))) == 1
