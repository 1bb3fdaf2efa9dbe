"""Older NVIDIA drivers and GPUs, on the stand-in."""

import numpy as np
from harness import Daemon, cuda

SPEC = {"shape": 0.7, "seed": 3, "count": 20_000, "dtype": "bf16"}


def test_a_driver_from_before_the_builds_nvcc_serves_the_same_bits(daemon):
    env = cuda(GAMMAD_TEST_CUDA_VERSION=12000, CUDA_VISIBLE_DEVICES=0)
    with Daemon("--devices=cuda", env=env) as old:
        assert np.array_equal(old.sample(**SPEC), daemon.sample(**SPEC))
        assert old.devices()["cuda:0"]["driver"] == "CUDA 12.0"
        report = old.ctl("verify", shapes=2, count=10_000).stdout
        assert "cuda:0 (Test GPU, driver for CUDA 12.0) passed" in report


def test_a_driver_that_is_too_old_is_named_with_its_remedy():
    with Daemon(env=cuda(GAMMAD_TEST_CUDA_VERSION=11080)) as old:
        assert old.healthy() == ["cpu:0"]
        assert "driver is for CUDA 11.8" in old.log and "install driver 525" in old.log


def test_a_gpu_that_is_too_old_is_named_with_its_remedy():
    with Daemon(env=cuda(GAMMAD_TEST_FAULTS="cuda:0=volta")) as mixed:
        reason = mixed.devices()["cuda:0"]["reason"]
        assert "compute capability is 7.0" in reason and "or the CPU" in reason
        assert "cuda:1" in mixed.healthy()
