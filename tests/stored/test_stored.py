"""What version 0.1.0 saved opens with the same meaning."""

import json
import os
import pickle
import re
import subprocess
from pathlib import Path

import gammad
import numpy as np
import pytest
import tomllib
from harness import NUMPY_TYPES, Daemon, flags, run, widen

HERE = Path(__file__).parent
GENERATORS = json.loads((HERE / "generators.json").read_text())
COMMANDS = json.loads((HERE / "samples/commands.json").read_text())
TOKEN = "0123456789abcdef-stored"


@pytest.fixture(scope="module")
def daemon():
    with Daemon("--devices", "cpu") as started:
        yield started


def what_comes_next(rng):
    return {
        "gamma": rng.gamma([0.5, 1, 1.5], rate=3).tolist(),
        "beta": float(rng.beta(2, 0.5)),
        "poisson": rng.poisson(40, 2).tolist(),
        "dirichlet": rng.dirichlet([0.5, 2, 1]).tolist(),
        "child": rng.spawn(2)[1].position,
        "position": rng.position,
    }


@pytest.mark.parametrize("position", GENERATORS["next"])
def test_a_position_goes_on_with_the_same_draws(daemon, position):
    client = gammad.connect(daemon.address)
    # An editor on Windows adds these.
    for text in position, f"\ufeff{position}\r\n":
        for rng in gammad.default_rng(position=text), client.generator(position=text):
            assert what_comes_next(rng) == GENERATORS["next"][position]


@pytest.mark.filterwarnings("ignore:no gammad daemon serves")
@pytest.mark.parametrize("name, position", GENERATORS["pickles"].items())
def test_a_pickle_goes_on_with_the_same_draws(daemon, monkeypatch, name, position):
    monkeypatch.setenv("GAMMAD_SERVER", daemon.address)
    rng = pickle.loads((HERE / name).read_bytes())
    assert what_comes_next(rng) == GENERATORS["next"][position]


@pytest.mark.parametrize("name, spec", COMMANDS.items())
def test_a_sample_file_is_written_alike(daemon, tmp_path, name, spec):
    assert daemon.ctl("sample", output=tmp_path / name, **spec).returncode == 0
    assert (tmp_path / name).read_bytes() == (HERE / "samples" / name).read_bytes()


@pytest.mark.parametrize("name", [name for name in COMMANDS if "rows" not in name])
def test_a_sample_file_is_read_whole(daemon, name):
    """Its values become shapes, so that any misread one changes a sample."""
    path, dtype = HERE / "samples" / name, COMMANDS[name]["dtype"]
    if path.suffix == ".bin":
        values = widen(np.fromfile(path, NUMPY_TYPES.get(dtype, "<i8")))
    else:
        values = widen(np.load(path)) if path.suffix == ".npy" else np.loadtxt(path)
    untyped = path.suffix == ".bin" or name == "bf16.npy"
    made = daemon.sample(shape_file=path, seed=1, file_dtype=dtype if untyped else None)
    assert len(values) == COMMANDS[name]["count"]
    assert np.array_equal(made, gammad.default_rng(1).gamma(values))


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    """Beside it, one certificate serves as the CA, the daemon's and the client's."""
    folder = tmp_path_factory.mktemp("config")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 "
        "-keyout key -out cert -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    for name, text in [("tokens", f"team {TOKEN}\n"), ("token", TOKEN)]:
        (folder / name).touch(0o600)
        (folder / name).write_text(text)
    text = (HERE / "gammad.toml").read_text().replace("FOLDER", str(folder))
    (folder / "gammad.toml").write_text(text.replace("GROUP", str(os.getgid())))
    return folder / "gammad.toml"


@pytest.mark.parametrize("as_variables", [False, True])
def test_the_settings_mean_the_same(config, as_variables):
    env = {"GAMMAD_CONFIG": config}
    if as_variables:
        env = {
            "GAMMAD_" + name.upper().replace("-", "_"): (
                value[0] if isinstance(value, list) else value
            )
            for name, value in tomllib.loads(config.read_text()).items()
        }
    files = {"CA": "cert", "CERT": "cert", "KEY": "key", "TOKEN_FILE": "token"}
    client = {f"GAMMAD_{name}": config.with_name(file) for name, file in files.items()}
    with Daemon(env=env, listen="127.0.0.1:0") as daemon:
        command = "devices", *flags(server=daemon.address, json=True, retry_for=0)
        node = json.loads(run("gammactl", *command, env=client).stdout)
        assert [device["id"] for device in node["devices"]] == ["cpu:0"]
        assert re.findall(r"(\d+) threads", node["devices"][0]["name"]) == ["3"]
        assert node["memory_budget"] == 3 << 29
        assert all(line[0] == "{" for line in daemon.log.splitlines())
        assert "gammad_" in daemon.scrape()
        for needed, status in ("GAMMAD_CA", 2), ("GAMMAD_TOKEN_FILE", 3):
            fewer = {name: path for name, path in client.items() if name != needed}
            assert run("gammactl", *command, env=fewer).returncode == status
