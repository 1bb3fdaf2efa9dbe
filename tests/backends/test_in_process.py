"""The engine on a caller's GPU queue, on the test drivers."""

import shutil
import subprocess
import sys
import textwrap

import pytest
from harness import (
    BUILD,
    PATIENCE,
    ROOT,
    Faults,
    cuda,
    environment,
    events,
    hip,
    level_zero,
    run,
)


@pytest.mark.parametrize(
    "vendor, env", [("ze", level_zero), ("cuda", cuda), ("hip", hip)]
)
def test_the_engine_conforms_on_a_callers_queue(vendor, env):
    result = run("gammad_in_process", f"--gtest_filter=*/{vendor}", env=env())
    assert result.returncode == 0, result.stdout + result.stderr
    assert f"FillsAnySpec/{vendor}" in result.stdout


def test_memory_that_the_driver_does_not_know_needs_the_callers_word():
    tests = "--gtest_filter=*.FillsAnySpec/ze:*.TakesTheCallersWordForAnAddress/ze"
    env = level_zero(GAMMAD_TEST_FAULTS="ze:*=untyped")
    printed = run("gammad_in_process", tests, env=env).stdout
    assert "out is not in memory that ze:" in printed
    assert "OK ] On/InProcess.TakesTheCallersWordForAnAddress/ze" in printed


def python(*arguments, **env):
    path = f"{BUILD}/python:{ROOT}/tests/support/stand_ins"
    result = subprocess.run(
        [sys.executable, *arguments],
        env=environment(PYTHONPATH=path, **env),
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def rocm(**extra):
    return hip(CUPY_IS_HIP=1, **extra)


def with_cupy(script, vendor=cuda, **env):
    start = "import ctypes, os, cupy, gammad, pytest, numpy as np\n"
    env = vendor(GAMMAD_TEST_COUNT_WAITS=1, **env)
    return python("-c", start + textwrap.dedent(script), **env)


on_both_vendors = pytest.mark.parametrize("vendor", [cuda, rocm])


@pytest.mark.parametrize(
    "device, env", [("cuda", cuda), ("cuda:0", cuda), ("cuda", rocm)]
)
def test_python_takes_and_returns_a_librarys_arrays(device, env):
    assert "passed" in python(
        ROOT / "tests/gpu/check_arrays.py", "cupy", device, **env()
    )


def test_a_prepared_draw_is_one_launch_on_the_current_stream(tmp_path):
    """The stand-in runs nothing until it is awaited, and orders no two streams."""
    logged = with_cupy(
        """
        log = open(os.environ["GAMMAD_TEST_COUNTERS"], "a+")
        gammad.prepare("cuda")
        with cupy.cuda.Stream():
            shapes, out = cupy.asarray(np.full(100_000, 0.5)), cupy.empty(100_000)
            log.seek(0, 2)
            gammad.default_rng(1).gamma(shapes, out=out)
            print(log.read())
            expected = gammad.default_rng(1).gamma(0.5, size=10**5)
            assert np.array_equal(out.get(), expected)
            assert shapes.told == out.told == [-1]
        """,
        GAMMAD_TEST_COUNTERS=tmp_path / "counters",
    )
    logged = [line.split()[1::2] for line in logged.strip().splitlines()]
    # On a slow machine a probe is due by then, on gammad's own stream.
    launch = ["launch", "gammad_strided_fill"]
    probe = [["to-device"], launch, ["to-host", "pinned"], ["to-host", "pinned"]]
    assert logged in ([launch], [*probe, launch])


def test_the_first_use_waits_only_for_a_stream_of_its_own(tmp_path):
    stream = with_cupy(
        """
        with cupy.cuda.Stream() as stream:
            gammad.default_rng(1).gamma(2.0, size=9, device="cuda")
        print(stream.ptr)
        """,
        GAMMAD_TEST_COUNTERS=tmp_path / "counters",
    )
    logged = map(str.split, (tmp_path / "counters").read_text().splitlines())
    (awaited,) = {tuple(rest) for _, event, *rest in logged if event == "wait"}
    assert awaited not in [(stream.strip(),), ("0",), ("0", "all")]


@on_both_vendors
def test_a_named_queue_and_a_second_device_are_obeyed(vendor):
    with_cupy(
        """
        expected = gammad.default_rng(1).gamma(2.0, size=9)
        other, out = cupy.cuda.Stream(), cupy.empty(9)
        gammad.default_rng(1).gamma(2.0, out=out, queue=other)
        assert out.told == [other.ptr]
        with other:
            assert np.array_equal(out.get(), expected)

        there = gammad.default_rng(1).gamma(2.0, size=9, device=cupy.cuda.Device(1))
        assert there.device.id == 1 and np.array_equal(there.get(), expected)
        try:
            gammad.default_rng(1).gamma(there, out=out)
        except ValueError as error:
            assert "different devices" in str(error)
        else:
            raise AssertionError
        """,
        vendor,
    )


def test_a_reversed_array_is_read_with_cupys_unsigned_strides():
    with_cupy(
        """
        shapes = np.geomspace(0.1, 10, 9)
        made = gammad.default_rng(1).gamma(cupy.asarray(shapes)[::-1])
        assert np.array_equal(made.get(), gammad.default_rng(1).gamma(shapes[::-1]))
        """
    )


@on_both_vendors
def test_a_named_queue_places_a_new_result_on_its_device(vendor):
    with_cupy(
        """
        with cupy.cuda.Device(1):
            stream = cupy.cuda.Stream()
        made = gammad.default_rng(1).gamma(2.0, size=9, queue=stream)
        assert made.device.id == 1
        with stream:
            assert np.array_equal(made.get(), gammad.default_rng(1).gamma(2.0, size=9))
        """,
        vendor,
    )


@pytest.mark.parametrize("vendor, name", [(cuda, "cuda:1"), (rocm, "hip:1")])
@pytest.mark.parametrize("faults", ["", "cuda:*=pageable,hip:*=pageable"])
def test_another_gpus_memory_is_refused(faults, vendor, name):
    printed = with_cupy(
        """
        out = cupy.empty(9)
        with cupy.cuda.Device(1):
            stream = cupy.cuda.Stream()
        try:
            gammad.default_rng(1).gamma(2.0, out=out, queue=stream)
        except ValueError as error:
            print(error)
        """,
        vendor,
        GAMMAD_TEST_FAULTS=faults,
    )
    assert f"out is not in memory that {name} can use" in printed


def test_hips_thread_keeps_its_device_and_is_left_no_error():
    """From ROCm 7 on, PyTorch would take such an error for its own next launch's."""
    with_cupy(
        """
        with pytest.raises(gammad.ServiceError, match="hipErrorOutOfMemory"):
            gammad.prepare("cuda:1")
        assert cupy.driver.hipGetLastError() == 0
        current = ctypes.c_int()
        cupy.call("hipGetDevice", ctypes.byref(current))
        assert current.value == 0
        with pytest.raises(ValueError, match="there is no device hip:2"):
            gammad.prepare("hip:2")
        """,
        rocm,
        GAMMAD_TEST_FAULTS="hip:1=no-memory",
    )


def test_the_hip_runtime_that_a_library_has_loaded_is_the_one_used(tmp_path):
    """PyTorch's lies in its own folder, and the site's may be on the library path."""
    site = hip()["LD_LIBRARY_PATH"]
    own = shutil.copy(site / "libamdhip64.so", tmp_path / "libamdhip64-1a2b.so.7")
    script = f"""if True:
        import ctypes, gammad
        stream = ctypes.c_void_p()
        ctypes.CDLL("{own}").hipStreamCreateWithFlags(ctypes.byref(stream), 1)
        gammad.default_rng(1).moments(2.0, size=9, device="hip", queue=stream.value)
        print(open("/proc/self/maps").read())
        """
    assert str(site) not in python("-c", script, **hip())


def test_another_librarys_rocm_array_is_filled_on_the_default_stream():
    with_cupy(
        """
        out = cupy.empty(9)
        class Foreign:
            __dlpack__, __dlpack_device__ = out.__dlpack__, out.__dlpack_device__
            shape, dtype = out.shape, out.dtype
        gammad.default_rng(1).gamma(2.0, out=Foreign(), queue=0)
        assert np.array_equal(out.get(), gammad.default_rng(1).gamma(2.0, size=9))
        assert out.told == [0]
        """,
        rocm,
    )


def test_an_amd_gpu_that_fails_its_self_test_fills_nothing():
    with_cupy(
        """
        with pytest.raises(gammad.DataLossError, match="hip:0 .* failed its self-test"):
            gammad.default_rng(1).gamma(2.0, size=9, device="cuda")
        """,
        rocm,
        GAMMAD_TEST_FAULTS="hip:0=corrupt",
    )


def test_a_first_use_that_a_capture_forbids_works_after_it():
    printed = with_cupy(
        """
        out = cupy.empty(9)
        with cupy.cuda.Device(), cupy.cuda.Stream() as stream:
            handle = ctypes.c_void_p(stream.ptr)
            cupy.call("cuStreamBeginCapture_v2", handle, 0)
            try:
                gammad.default_rng(1).gamma(2.0, out=out)
            except ValueError as error:
                print(error)
            cupy.driver.cuStreamEndCapture(handle, ctypes.byref(ctypes.c_void_p()))
            gammad.default_rng(1).gamma(2.0, out=out)
            assert np.array_equal(out.get(), gammad.default_rng(1).gamma(2.0, size=9))
        """,
        GAMMAD_TEST_FAULTS="cuda:0=no-load-in-capture",
    )
    assert "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED" in printed


def test_the_current_stream_cannot_reuse_an_array_that_a_named_one_still_reads():
    with_cupy(
        """
        other, out = cupy.cuda.Stream(), cupy.empty(3)
        gammad.default_rng(1).gamma([1, 2, 3], out=out)
        assert cupy.event_calls == []
        gammad.default_rng(1).gamma(cupy.asarray([1.0]), out=out, queue=other.ptr)
        assert cupy.event_calls == [("record", other.ptr), ("wait", 0)]
        """
    )


def test_a_named_device_or_queue_is_never_ignored():
    with_cupy(
        """
        rng = gammad.default_rng(1)
        shapes = rng.gamma(2.0, size=9, device="cuda:1")
        assert rng.gamma(shapes, device="cuda").device.id == 1
        assert rng.gamma(shapes, device=cupy.cuda.Device(1)).device.id == 1
        for other in cupy.cuda.Device(0), "cuda:0", "cpu":
            with pytest.raises(ValueError, match="the arrays are on another"):
                rng.gamma(shapes, device=other)
        with pytest.raises(ValueError, match="the draw runs on the CPU"):
            rng.gamma(2.0, size=9, device="cpu", queue=cupy.cuda.Stream())
        """
    )


def test_the_stand_in_catches_a_wait_during_a_capture():
    with_cupy(
        """
        for wait in "cuStreamQuery", "cuStreamSynchronize":
            for same in True, False:
                stream, other = (ctypes.c_void_p(cupy.cuda.Stream().ptr) for _ in "ab")
                with cupy.cuda.Device():
                    cupy.call("cuStreamBeginCapture_v2", stream, 0)
                    assert getattr(cupy.driver, wait)(stream if same else other) == 900
                    graph = ctypes.byref(ctypes.c_void_p())
                    assert cupy.driver.cuStreamEndCapture(stream, graph) == 901
        """
    )


@pytest.mark.parametrize("fault", ["corrupt", "repeat"])
def test_a_wrong_device_is_named_every_time(fault):
    printed = with_cupy(
        """
        rng = gammad.default_rng(1)
        draw = lambda: rng.gamma(2.0, size=9, device="cuda")
        for attempt in lambda: gammad.prepare("cuda"), draw:
            try:
                attempt()
            except gammad.DataLossError as error:
                print(error)
        assert "offset=0 " in rng.position
        rng.gamma(2.0, size=9, device="cuda:1")
        """,
        GAMMAD_TEST_FAULTS=f"cuda:0={fault}",
    )
    assert printed.count("cuda:0 (Test GPU) failed its self-test") == 2


UNTIL_IT_IS_NOTICED = """
import pathlib, time
rng, faults = gammad.default_rng(1), pathlib.Path(os.environ["GAMMAD_TEST_FAULTS_FILE"])
with cupy.cuda.Stream() as stream:
    out, shapes = cupy.empty((3, 3)), cupy.asarray([1.0, 2.0, 3.0])
    draw = lambda: {draw}
    for _ in range(4):  # A sound device passes its probes.
        draw(), time.sleep(0.15)
    faults.write_text("cuda:0={fault}")
    for _ in range(10_000):
        try:
            draw(), time.sleep(0.05)
        except gammad.DataLossError as error:
            print(error)
            break
    faults.write_text("")
    moments = lambda: rng.moments(1, size=9, device="cuda")
    for other in lambda: rng.beta(1, 2, out=out), moments:
        try:
            other()
        except gammad.DataLossError as error:
            print(error)
print(stream.ptr)
"""


@pytest.mark.parametrize(
    "fault, draw",
    [
        ("corrupt-all", "rng.gamma(2.0, out=out)"),
        ("repeat", "rng.gamma(shapes, out=out)"),
        ("corrupt-all", "rng.dirichlet(shapes, out=out)"),
        ("corrupt-all", "gammad.special.gamma_cdf(shapes, 2.0, out=out)"),
        ("corrupt-all", "rng.moments(2.0, size=9, device='cuda')"),
    ],
)
def test_a_device_that_goes_wrong_later_is_noticed_with_no_wait(tmp_path, fault, draw):
    *errors, stream = with_cupy(
        UNTIL_IT_IS_NOTICED.format(fault=fault, draw=draw),
        GAMMAD_TEST_COUNTERS=tmp_path / "counters",
        **Faults(tmp_path).env,
    ).splitlines()
    assert len(errors) == 3 and len(set(errors)) == 1
    assert errors[0].startswith("cuda:0 (Test GPU) is faulty: ")
    assert "its results are suspect from 20" in errors[0]
    awaited = {amount for _, amount, *_ in events(tmp_path / "counters", "wait")}
    assert awaited and not awaited & {int(stream), 0}


def test_import_loads_no_gpu_library_and_starts_no_thread():
    script = """
import os, sys, numpy
threads = os.listdir("/proc/self/task")
import gammad
gammad.default_rng(1).gamma(2, size=1000)
assert os.listdir("/proc/self/task") == threads
maps = open("/proc/self/maps").read()
assert not any(name in maps for name in ("libcuda", "libze_", "libsycl"))
assert not {"cupy", "torch", "dpnp"} & sys.modules.keys()
"""
    python("-c", script, **cuda())
