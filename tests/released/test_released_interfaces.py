"""The release's flags, protocol fields and Python names all still exist."""

import dataclasses

import interfaces
import pytest
from planting import edited, edited_copy
from release import output


def help_of(version, program, *subcommand):
    return output(version.program(program), *subcommand, "--help")


def test_every_flag_and_subcommand_still_exists(released, today):
    subcommands = interfaces.subcommands(help_of(released, "gammactl"))
    assert "sample" in subcommands
    commands = [["gammad"], ["gammad-run"], ["gammactl"]]
    commands += [["gammactl", name] for name in subcommands]
    assert not [
        f"{' '.join(command)}: {complaint}"
        for command in commands
        for complaint in interfaces.help_complaints(
            help_of(released, *command), help_of(today, *command)
        )
    ]


@pytest.mark.parametrize(
    ("command", "change", "complaint"),
    [
        # The help's examples still mention this flag.
        ("gammad", ("  --threads N", "  --workers N"), "--threads is gone"),
        ("gammad", ("{text,json}", "{text}"), "--log-format no longer takes json"),
        ("gammad-run", ("--verbose ", "--verbose N"), "--verbose has gained or lost"),
        ("gammactl", ("  health ", "  alive  "), "health is gone"),
        ("gammactl sample", ("-o,--output", "--output"), "-o is gone"),
        ("gammactl sample", ("--seed S ", "--seed S REQUIRED"), "--seed is now"),
    ],
)
def test_a_changed_flag_is_caught(released, command, change, complaint):
    old = help_of(released, *command.split())
    found = interfaces.help_complaints(old, edited(old, change))
    assert any(each.startswith(complaint) for each in found), found


def protocol_complaints(old, new, work):
    return interfaces.protocol_complaints(
        interfaces.describe_protocol(old / "sampler.proto", work),
        interfaces.describe_protocol(new / "sampler.proto", work),
    )


def test_the_protocol_has_only_grown(released, today, tmp_path):
    assert not protocol_complaints(released.shared_files, today.shared_files, tmp_path)


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (("bool serving = 9;", ""), "ListDevicesResponse.serving"),
        (("serving = 9", "serving = 99"), "ListDevicesResponse.serving"),
        (("fixed64 fingerprint", "uint64 fingerprint"), "fingerprint"),
        (("DTYPE_F16", "DTYPE_HALF"), "DTYPE_F16"),
        (("(stream SampleResponse)", "(SampleResponse)"), "Sampler.Sample"),
        (("serving = 9;", "serving = 9; bool added = 99;"), None),
    ],
)
def test_only_a_break_in_the_protocol_is_caught(released, tmp_path, change, name):
    old = released.shared_files
    new = edited_copy(old, tmp_path / "new", ("sampler.proto", *change))
    report = "".join(protocol_complaints(old, new, tmp_path))
    assert f"{name} was" in report if name else not report


@pytest.fixture(scope="module")
def released_package(released):
    return interfaces.describe_package(released)


def test_the_python_package_keeps_its_names_and_signatures(released_package, today):
    now = interfaces.describe_package(today)
    assert not interfaces.package_complaints(released_package, now)


def test_a_changed_python_package_is_caught(released_package, released, tmp_path):
    edited_copy(
        released.python / "gammad",
        tmp_path / "gammad",
        ("__init__.py", '    "audit",\n', ""),
        ("_client.py", "retry_for: float = 60", "retry_for: float = 5"),
        ("_client.py", "    load: float", "    busy: float"),
        ("_client.py", "def __enter__", "def enter"),
        ("_client.py", "        uuid: str,\n", "        added: int,\n uuid: str,\n"),
        ("_daemon.py", "threads: int | None = None", "workers: int | None = None"),
        ("torch.py", "sample_shape: Any = ()", "*, sample_shape: Any = ()"),
    )
    now = interfaces.describe_package(dataclasses.replace(released, python=tmp_path))
    assert set(interfaces.package_complaints(released_package, now)) == {
        "audit is gone",
        "connect has changed the default of retry_for",
        "Device.load is gone",
        "Device.__init__ has lost load",
        "Device.__init__ now requires busy",
        "Client.__enter__ is gone",
        "Client.cuda_batches has moved uuid",
        "Client.cuda_batches has moved shape",
        "Client.cuda_batches now requires added",
        "local has lost threads",
        "torch.Gamma.rsample has moved sample_shape",
    }
