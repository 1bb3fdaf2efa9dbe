"""Tensors as the arguments of generators, clients and gammad.special."""

import subprocess
import sys

import gammad
import numpy as np
import pytest
import torch
from gammad import special
from references import TAILS, tail_slopes
from stand_in import ROOT
from torch.autograd import forward_ad


def leaf(values, dtype=torch.float64):
    return torch.tensor(values, dtype=dtype, requires_grad=True)


@pytest.fixture(scope="module")
def client():
    with gammad.local("cpu") as client:
        yield client


def test_cpu_tensors_are_parameters(client):
    tensor = torch.tensor([[1, 2.5], [3, 0.5]], dtype=torch.bfloat16)
    expected = client.gamma([[1, 3], [2.5, 0.5]], seed=1)
    assert np.array_equal(client.gamma(tensor.T, seed=1), expected)
    with torch.no_grad():
        assert np.array_equal(client.gamma(tensor.requires_grad_().T, seed=1), expected)
    summaries = [client.moments(a, size=9, seed=1) for a in (torch.tensor(2.0), 2)]
    assert summaries[0] == summaries[1]


def test_the_check_of_a_gpus_arrays_passes_on_the_cpu():
    command = [sys.executable, ROOT / "tests/gpu/check_arrays.py", "torch", "cpu"]
    assert b"passed" in subprocess.check_output(command)


def test_what_cannot_give_a_gradient_refuses(client):
    rng = gammad.default_rng(1)
    for call in (
        rng.gamma,
        client.gamma,
        client.generator(1).dirichlet,
        lambda a: rng.gamma(2.0, rate=a, out=torch.empty(1)),
        lambda a: special.gamma_shape_gradient(1.0, a),
        lambda a: special.beta_gradient(0.0, 0.0, 1.0, a),
        lambda a: special.gamma_cdf(1.0, a, out=torch.empty(1)),
    ):
        with pytest.raises(ValueError, match="needs a gradient"):
            call(leaf([2.0]))
        with forward_ad.dual_level(), pytest.raises(ValueError, match="a gradient"):
            call(forward_ad.make_dual(torch.ones(1), torch.ones(1)))
        with pytest.raises(ValueError, match="needs a gradient"):
            torch.func.grad(call)(torch.ones(1))
    assert rng.position == gammad.default_rng(1).position


def test_out_is_changed_in_place_as_far_as_autograd_knows(client):
    for write in (
        lambda x: gammad.default_rng(1).gamma(2.0, out=x),
        lambda x: client.gamma(2.0, out=x, seed=1),
        lambda x: special.gamma_cdf(1.0, 2.0, out=x),
    ):
        weights, x = leaf([1.0, 2]), torch.ones(2, dtype=torch.float64)
        loss = (weights * x).sum()
        write(x)
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            loss.backward()
        with pytest.raises(RuntimeError, match="leaf Variable"):
            write(weights)
        assert weights.tolist() == [1, 2]

        y = weights * 3
        write(y[:1])
        y.sum().backward()
        assert y[0] == x[0] and weights.grad.tolist() == [0, 3]
        with torch.no_grad():
            assert torch.equal(write(weights), x)
        with pytest.raises(ValueError, match="negated"):
            write(x._neg_view())


def test_a_censored_likelihood_has_its_gradient():
    a = leaf([2.0], torch.float32)
    special.gamma_cdf(50.0, a, upper=True, log=True).sum().backward()
    assert a.grad.item() == pytest.approx(3.5092311)


@pytest.mark.parametrize("point, upper, log", TAILS)
def test_the_gradients_of_tails_and_quantiles_are_exact(point, upper, log):
    by_x, by_a, by_scale = tail_slopes(point, upper, log)
    x, a, scale = map(leaf, map(float, point))
    options = {"scale": scale, "upper": upper, "log": log}
    p = special.gamma_cdf(x, a, **options)
    with torch.no_grad():
        assert p.item() == special.gamma_cdf(x, a, **options)
    found = [*map(float, torch.autograd.grad(p, (x, a, scale)))]
    assert found == pytest.approx([by_x, by_a, by_scale], rel=1e-10, abs=0)
    p = leaf(p.item())
    back = special.gamma_quantile(p, a, **options)
    found = [*map(float, torch.autograd.grad(back, (p, a, scale)))]
    expected = [1 / by_x, -by_a / by_x, -by_scale / by_x]
    assert found == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize("log", [False, True])
def test_tails_take_every_option_in_both_modes(log):
    p = torch.tensor([0.2, 0.9], dtype=torch.float64)
    for function, at in [
        (special.gamma_cdf, p),
        (special.gamma_quantile, p.log() if log else p),
    ]:

        def call(value, rate, a=((0.5,), (3,)), function=function, **options):
            options |= {"rate": rate, "upper": [True, False], "log": log}
            return torch.as_tensor(function(value, a, **options))

        inputs = at.clone().requires_grad_(), leaf(2.0)
        with_a = (*inputs, leaf([[0.5], [3]]))
        assert torch.autograd.gradcheck(call, with_a, check_forward_ad=True)
        assert torch.autograd.gradgradcheck(call, inputs)
        assert call(*inputs, dtype="float32").dtype == torch.float32
        assert call(*inputs, -1.0).isnan().all()
        with pytest.raises(ValueError, match="shape is -1"):
            call(*inputs, -1.0, checked=True)
        with pytest.raises(ValueError, match="not both"):
            call(*inputs, scale=1)


@pytest.mark.parametrize("upper", [False, True])
@pytest.mark.parametrize("log", [False, True])
def test_the_ends_of_the_support_add_nothing_to_a_gradient(upper, log):
    x, a, rate = leaf([-1, 0, np.inf]), leaf(2.5), leaf(2.0)
    p = special.gamma_cdf(x, a, rate=rate, upper=upper, log=log)
    assert not any(g.any() for g in torch.autograd.grad(p.sum(), (x, a, rate)))
