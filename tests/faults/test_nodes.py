"""One request over several daemons, and over none."""

import json
import re
import signal
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import gammad
import grpc
import numpy as np
import pytest
from harness import (
    BIN,
    METRICS,
    ROOT,
    Client,
    Daemon,
    environment,
    flags,
    refusal,
    run,
    wait_until,
)

SPEC = {"shape": 0.7, "seed": 5, "offset": 999, "count": 6_000_000}
LONG = SPEC | {"count": 300_000_000}
SMALL = ["--devices=cpu", "--threads=1", METRICS]


@pytest.fixture
def nodes():
    with ExitStack() as stack:
        yield [stack.enter_context(Daemon(*SMALL)) for _ in range(3)]


def listed(nodes):
    return ",".join(node.address for node in nodes)


def ask(server, command, env=None, **spec):
    result = run("gammactl", command, *flags(server=server, json=True, **spec), env=env)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def start(server, command, env=None, **spec):
    arguments = [BIN / "gammactl", command, *flags(server=server, **spec)]
    return Client(arguments, env=environment(**env or {}), stdout=subprocess.PIPE)


def but_devices(result):
    return result | {"devices": None}


@pytest.mark.thread
@pytest.mark.address
def test_several_daemons_give_what_one_does(nodes):
    chosen = "--gtest_filter=*AnySpec*/grpc:*Element*/grpc:Summaries.*:Cancellation.*"
    result = run("gammad_delivery", chosen, env={"GAMMAD_SERVER": listed(nodes)})
    assert result.returncode == 0, result.stdout + result.stderr
    before = [node.metric("bytes_total") for node in nodes]
    sample = flags(server=listed(nodes), output=nodes[0].folder / "x.bin", **SPEC)
    assert run("gammactl", "sample", *sample).returncode == 0
    for node, earlier in zip(nodes, before, strict=True):
        assert node.metric("bytes_total") > earlier


@pytest.mark.parametrize("how", ["down", "killed", "frozen"])
def test_a_bad_node_only_costs_time(daemon, nodes, tmp_path, how):
    bad = nodes[1]
    if how == "down":
        bad.kill()
    spec = SPEC | {"count": 60_000_000, "dtype": "f16"}
    with (
        start(listed(nodes), "moments", json=True, **LONG) as summary,
        start(listed(nodes), "sample", output=tmp_path / "x.npy", **spec) as samples,
    ):
        if how != "down":
            wait_until(lambda: bad.metric("samples_total") > 0, "its first work")
            bad.process.send_signal(
                signal.SIGSTOP if how == "frozen" else signal.SIGKILL
            )
        try:
            assert but_devices(json.load(summary.stdout)) == daemon.figures(**LONG)
            assert samples.wait() == 0
        finally:
            bad.kill()
    assert np.array_equal(np.load(tmp_path / "x.npy"), daemon.sample(**spec))


def test_replies_name_each_daemon_and_a_refusal_by_all_is_an_error(nodes):
    served = ask(listed(nodes), "moments", **SPEC)["devices"]
    assert served == sorted(f"{node.address}/cpu:0" for node in nodes)
    refused = run(
        "gammactl", "moments", *flags(server=listed(nodes), devices="ze", **SPEC)
    )
    assert refused.returncode == 3 and "devices has ze" in refused.stderr


def test_fan_out_is_capped(nodes):
    client = gammad.connect(listed(nodes), max_nodes=2)
    assert len(client.moments(2, size=10**8).devices) == 2


def test_the_cap_does_not_hide_the_only_live_daemon(daemon, tmp_path):
    dead = [f"unix:{tmp_path}/{i}" for i in range(5)]
    for _ in range(5):
        client = gammad.connect([*dead, daemon.address], max_nodes=2)
        assert client.moments(2, size=10).count == 10


def test_a_name_stands_for_its_addresses_and_is_resolved_again(daemon, tmp_path):
    hosts = tmp_path / "hosts"
    env = {"LD_PRELOAD": "libnss_wrapper.so", "NSS_WRAPPER_HOSTS": hosts}

    def publish(*numbers):
        hosts.with_name("new").write_text(
            "".join(f"127.0.0.{n} pool.test\n" for n in numbers)
        )
        hosts.with_name("new").replace(hosts)

    with ExitStack() as stack:
        old = [stack.enter_context(Daemon(*SMALL, listen="127.0.0.2:0"))]
        port = old[0].address.split(":")[1]
        old += [stack.enter_context(Daemon(*SMALL, listen=f"127.0.0.3:{port}"))]
        publish(2, 3)
        with start(f"pool.test:{port}", "moments", env, json=True, **LONG) as client:
            wait_until(lambda: all(d.metric("samples_total") for d in old), "both")
            for node in old:
                node.kill()
            stack.enter_context(Daemon(*SMALL, listen=f"127.0.0.4:{port}"))
            publish(4, 5)
            result = json.load(client.stdout)
    assert but_devices(result) == daemon.figures(**LONG)
    assert f"127.0.0.4:{port}/cpu:0" in result["devices"]


def test_a_daemon_with_other_bits_refuses(stock, pb):
    own = stock.ListDevices(pb.ListDevicesRequest()).fingerprint
    assert stock.Moments(pb.MomentsRequest(spec=SPEC | {"fingerprint": own})).count
    request = pb.MomentsRequest(spec=SPEC | {"fingerprint": own ^ 1})
    assert "other bits" in refusal(
        grpc.StatusCode.FAILED_PRECONDITION, stock.Moments, request
    )


def known_answers_digest(distribution):
    """From the file's text, so it also shows that no other distribution has a part."""

    def digest(data):
        value = 0xCBF29CE484222325
        for byte in data:
            value = (value ^ byte) * 0x100000001B3 % 2**64
        return value

    words = []
    for line in (ROOT / "engine/checks/known_answers.inc").read_text().splitlines():
        if f'", "{distribution}", {{' not in line:
            continue
        samples, summary = re.search(r"(0x\w+)U, \{([^{]*)\}\},$", line).groups()
        fields = summary.replace("kInf", "inf").split(", ")
        numbers = [*map(int, fields[:3]), *map(float.fromhex, fields[3:])]
        words += [int(samples, 16), digest(struct.pack("<3Q7d", *numbers))]
    return digest(struct.pack(f"<{len(words)}Q", *words))


def test_each_distribution_has_the_fingerprint_of_its_known_answers(stock, pb):
    def ask(fingerprint):
        spec = {"distribution": "beta", "parameters": {"a": 1, "b": 2}, "count": 5}
        spec["distribution_fingerprint"] = fingerprint
        return stock.Moments(pb.MomentsRequest(spec=spec))

    assert ask(known_answers_digest("beta")).count == 5
    assert "other bits for beta" in refusal(
        grpc.StatusCode.FAILED_PRECONDITION, ask, known_answers_digest("gamma")
    )


def test_the_library_sends_that_fingerprint_and_gamma_by_name(pb, local):
    def moments(request, context):
        seen.append(pb.MomentsRequest.FromString(request).spec)
        context.abort(grpc.StatusCode.FAILED_PRECONDITION, "seen")

    seen = []
    handlers = {
        "ListDevices": grpc.unary_unary_rpc_method_handler(lambda *_: b""),
        "Moments": grpc.unary_unary_rpc_method_handler(moments),
    }
    service = grpc.method_handlers_generic_handler("gammad.v1.Sampler", handlers)
    server = grpc.server(ThreadPoolExecutor(2), [service])
    server.add_insecure_port(f"unix:{local}/s")
    server.start()
    for options in ({"shape": 2}, {"distribution": "beta", "a": 1, "b": 2}):
        run("gammactl", "moments", *flags(server=f"unix:{local}/s", count=5, **options))
    server.stop(0).wait()
    assert [(s.distribution, s.shape, s.distribution_fingerprint) for s in seen] == [
        (name, 0, known_answers_digest(name)) for name in ("gamma", "beta")
    ]


@pytest.mark.address
def test_with_no_daemon_the_process_computes_the_same_if_asked(daemon, tmp_path):
    nowhere, env = f"unix:{tmp_path}/none", {"GAMMAD_FALLBACK": 1}
    for command in ("moments", "histogram"):
        result = ask(nowhere, command, env, **SPEC)
        assert result == daemon.json(command, **SPEC) | {"devices": ["process"]}
    with Daemon(*SMALL) as mortal:
        (tmp_path / "out.bin").symlink_to("/dev/stdout")
        with start(
            mortal.address, "sample", env, output=tmp_path / "out.bin", **SPEC
        ) as client:
            first = client.stdout.read(8)
            mortal.kill()
            assert first + client.stdout.read() == daemon.sample(**SPEC).tobytes()
