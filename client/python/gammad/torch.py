"""In place of torch.distributions.Gamma. PyTorch must be installed."""

import functools
import math
import warnings
from typing import Any

import torch

from ._arguments import Options
from ._client import Client, connect
from ._core import DataLossError, ServiceError

__all__ = ["Gamma"]

_NAMES = {
    torch.float64: "f64",
    torch.float32: "f32",
    torch.float16: "f16",
    torch.bfloat16: "bf16",
}


@functools.cache
def _default_client() -> Client:
    return connect(fallback=True)


@functools.cache
def _warn_once() -> None:
    warnings.warn(
        "gammad.torch.Gamma is moving values through the host. Only scalar parameters "
        "on an NVIDIA GPU that a daemon on this node serves avoid that.",
        stacklevel=2,
    )


class _DeviceBytes:
    def __init__(self, address: int, size: int) -> None:
        self.__cuda_array_interface__ = {
            "shape": (size,),
            "typestr": "|u1",
            "data": (address, False),
            "version": 2,
        }


def _copy_on_device(
    client: Client, out: Any, shape: float, rate: float, options: Options
) -> bool:
    """Fills a CUDA tensor from batches on its own GPU, if the daemon has that."""
    raw, done = out.view(-1).view(torch.uint8), 0
    with torch.cuda.device(out.device):
        # This makes PyTorch's context current on this thread.
        torch.cuda.current_stream().synchronize()
        uuid = str(getattr(torch.cuda.get_device_properties(out.device), "uuid", ""))
        try:
            if not any(d.uuid == uuid.replace("-", "") != "" for d in client.devices()):
                return False
            for address, count in client.cuda_batches(
                uuid, shape, rate=rate, size=out.numel(), **options
            ):
                size = count * out.element_size()
                raw[done : done + size] = torch.as_tensor(
                    _DeviceBytes(address, size), device=out.device
                )
                torch.cuda.current_stream().synchronize()
                done += size
        except DataLossError:
            raise
        except ServiceError:
            return False
    return True


def _only_value(tensor: Any) -> Any:
    """A number if the tensor is one number broadcast, else the tensor on the CPU."""
    steps = [
        step for step, n in zip(tensor.stride(), tensor.shape, strict=True) if n > 1
    ]
    if tensor.numel() != 0 and not any(steps):
        return tensor[(0,) * tensor.dim()].item()
    return tensor.cpu()


def _sample(client: Client, concentration: Any, rate: Any, generator: Any) -> Any:
    dtype = torch.promote_types(concentration.dtype, rate.dtype)
    if dtype not in _NAMES:
        raise ValueError(f"the parameters are {dtype}; they must be floating point")
    # By default from the CPU's generator, which torch.manual_seed sets.
    source = "cpu" if generator is None else generator.device
    seed = int(torch.randint(2**53, (), generator=generator, device=source))
    options: Options = {"seed": seed, "dtype": _NAMES[dtype]}
    size, device = concentration.shape, concentration.device
    a, b = _only_value(concentration), _only_value(rate)
    if device.type == "cuda" and not (torch.is_tensor(a) or torch.is_tensor(b)):
        out = torch.empty(size, dtype=dtype, device=device)
        if _copy_on_device(client, out, a, b, options):
            return out
    if device.type != "cpu":
        _warn_once()
    host = torch.empty(size, dtype=dtype, device="cpu")
    if math.prod(size) != 0:
        bits = (
            host.view(torch.int16).numpy().view("u2")
            if dtype == torch.bfloat16
            else host.numpy()
        )
        client.gamma(a, rate=b, out=bits, **options)
    return host.to(device)


class _ByConcentration(torch.autograd.Function):  # type: ignore[misc]
    """Gives samples PyTorch's implicit derivative, which has no derivative itself."""

    @staticmethod
    def forward(ctx: Any, concentration: Any, rate: Any, x: Any) -> Any:
        ctx.save_for_backward(concentration, rate, x)
        return x.clone()

    @staticmethod
    def backward(ctx: Any, outer: Any) -> tuple[Any, None, None]:
        a, b, x = (tensor.double() for tensor in ctx.saved_tensors)
        slope = torch._standard_gamma_grad(a.contiguous(), x * b) / b
        # It has no value at a sample of 0.
        slope = torch.where(x > 0, slope, torch.zeros_like(x))
        return (outer * slope).to(ctx.saved_tensors[0].dtype), None, None


class Gamma(torch.distributions.Gamma):  # type: ignore[misc]
    """Gamma(concentration, rate), sampled by gammad.

    Without a `client` it uses the default daemon or, if none answers, this process.
    Samples are never clamped, so a tiny concentration gives zeros. The seed of a
    call comes from its `generator`, or else from PyTorch's for the CPU.
    """

    def __init__(
        self,
        concentration: Any,
        rate: Any,
        validate_args: bool | None = None,
        *,
        client: Client | None = None,
    ) -> None:
        super().__init__(concentration, rate, validate_args)
        self._client = client

    def expand(self, batch_shape: Any, _instance: Any = None) -> Any:
        new = super().expand(batch_shape, self._get_checked_instance(Gamma, _instance))
        new._client = self._client
        return new

    def sample(self, sample_shape: Any = (), *, generator: Any = None) -> Any:
        with torch.no_grad():
            return self.rsample(sample_shape, generator=generator)

    def rsample(self, sample_shape: Any = (), generator: Any = None) -> Any:
        size = self._extended_shape(torch.Size(sample_shape))
        a, b = self.concentration.expand(size), self.rate.expand(size)
        client = self._client or _default_client()
        x = _sample(client, a.detach(), b.detach(), generator)
        if torch.is_grad_enabled() and a.requires_grad:
            x = _ByConcentration.apply(a, b.detach(), x)
        # A factor of exactly 1, with the derivatives of a scale.
        return (
            x * (b.detach() / b) if torch.is_grad_enabled() and b.requires_grad else x
        )
