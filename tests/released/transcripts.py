"""What programs print or write, in a form that is the same at every run.

A transcript maps the name of each step to its result, which is JSON's kind of data.
"""

import hashlib
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from harness import flags
from release import EXAMPLES, HERE, Version, output

Transcript = dict[str, Any]

# No two values are alike, so that none can stand in for another. The count is enough
# for several batches.
SEQUENCE = {"seed": 42, "stream": 7, "offset": 9, "count": 100_000}


def differences(old: Any, new: Any, where: str = "") -> list[str]:
    """How `new` departs from `old`. Its mappings may have more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [
            difference
            for key in old
            for difference in differences(
                old[key], new.get(key, "gone"), f"{where}/{key}"
            )
        ]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return differences(dict(enumerate(old)), dict(enumerate(new)), where)
    return [] if old == new else [f"{where} was {old!r}, and is {new!r}"]


def of_gammactl(gammactl: Path, server: str, work: Path) -> Transcript:
    def ask(command: str, **options: object) -> str:
        return output(gammactl, command, *flags(server=server, **options), cwd=work)

    def sample(**options: object) -> str:
        ask("sample", output="x.bin", batch=30_000, **SEQUENCE, **options)
        return hashlib.sha256((work / "x.bin").read_bytes()).hexdigest()

    index = np.arange(SEQUENCE["count"])
    np.save(work / "a.npy", 0.25 * (1 + index % 13))
    np.save(work / "b.npy", 1.0 + index % 7)
    kinds: dict[str, dict[str, object]] = {
        "f64": {"shape": 0.7, "rate": 3},
        "f32 logs": {"shape": 0.01, "scale": 2, "dtype": "f32", "log": True},
        "f16": {"shape": 2.5, "dtype": "f16", "devices": "cpu"},
        "bf16": {"shape": 2.5, "dtype": "bf16", "algorithm": 1},
        "shapes and scales": {"shape_file": "a.npy", "scale_file": "b.npy"},
        "rates": {"shape": 2.5, "rate_file": "b.npy"},
    }
    transcript: Transcript = {
        f"{kind} by {way}": sample(transport=way, **options)
        for kind, options in kinds.items()
        for way in ("grpc", "shm")
    }
    spec = {"shape": 0.7, "rate": 3, "json": True, **SEQUENCE}
    transcript["moments"] = json.loads(ask("moments", **spec))
    transcript["edges"] = json.loads(ask("histogram", edges="0.01,0.1,1", **spec))
    transcript["bins"] = json.loads(ask("histogram", bins=5, **spec))

    # These follow the moment, the version or the build, so only their types must stay.
    node = json.loads(ask("devices", json=True))
    for report in (node, *node["devices"]):
        for key in report.keys() & {"memory_used", "version", "name", "load"}:
            report[key] = type(report[key]).__name__
    ask("health")
    return transcript | {"devices": node}


def of_callers(programs: Path, client: Version, server: str) -> Transcript:
    """The programs of callers/, on that version's library or package."""
    commands: dict[str, list[object]] = {
        "C++": [programs / "caller_cpp"],
        "Fortran": [programs / "caller_fortran"],
        "Python": [sys.executable, HERE / "callers/caller.py"],
    }
    return {
        language: output(*command, GAMMAD_SERVER=server, **client.env).splitlines()
        for language, command in commands.items()
    }


def of_compiled_examples(programs: Path, work: Path, **env: object) -> Transcript:
    """Those with a fixed seed. Each runs twice, the second time from its checkpoint."""
    mpi = {"UCX_TLS": "sm,self", "UCX_LOG_LEVEL": "error"}
    transcript = {}
    rounds = {"variance_gamma": [1]}
    for name in ("checkpoint_c", "checkpoint_fortran", "variance_gamma"):
        saved = work / name
        saved.unlink(missing_ok=True)
        command = [programs / name, saved, *rounds.get(name, [])]
        printed = [output(*command, cwd=work, **mpi, **env) for _ in range(2)]
        transcript[name] = [*printed, saved.read_text()]
    return transcript


def of_python_examples(version: Version, server: str, work: Path) -> Transcript:
    """Those with a fixed seed."""
    output(
        "protoc", f"-I{version.shared_files}", f"--python_out={work}", "sampler.proto"
    )
    gibbs, stock = EXAMPLES / "poisson_gamma.py", EXAMPLES / "stock_client.py"
    return {
        gibbs.name: output(sys.executable, gibbs, GAMMAD_SERVER=server, **version.env),
        stock.name: output(sys.executable, stock, server, PYTHONPATH=work),
    }
