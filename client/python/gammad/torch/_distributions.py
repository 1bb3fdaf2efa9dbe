"""Subclasses of PyTorch's Gamma, Beta and Dirichlet."""

from typing import Any

import torch

from .._client import Client
from . import _tails
from ._pyro import join_pyro
from ._sampling import sample_dirichlet, sample_gamma
from ._seeds import portable_seed


class Gamma(torch.distributions.Gamma):  # type: ignore[misc]
    """Gamma(concentration, rate), sampled by gammad on the tensors' own device.

    No sample is 0, unless `clamp` is False. The seed of a call comes from its
    `generator`, or else from PyTorch's for the CPU. A `client` would give the same
    samples, so it is never asked for them.
    """

    _clamp = True

    def __init__(
        self,
        concentration: Any,
        rate: Any,
        validate_args: bool | None = None,
        *,
        client: Client | None = None,
        clamp: bool = True,
    ) -> None:
        join_pyro(Gamma)
        super().__init__(concentration, rate, validate_args)
        self._clamp = clamp

    def expand(self, batch_shape: Any, _instance: Any = None) -> Any:
        new = super().expand(batch_shape, self._get_checked_instance(Gamma, _instance))
        new._clamp = self._clamp
        return new

    def sample(
        self, sample_shape: Any = (), *, generator: Any = None, log: bool = False
    ) -> Any:
        """As `rsample`, with no gradient."""
        with torch.no_grad():
            return self.rsample(sample_shape, **_given(generator, log))

    def rsample(
        self, sample_shape: Any = (), generator: Any = None, *, log: bool = False
    ) -> Any:
        """Samples with gradients. With `log`, their logs, which are never clamped."""
        return sample_gamma(
            self, sample_shape, portable_seed, generator, log, self._clamp
        )

    cdf = _tails.cdf
    icdf = _tails.icdf


class Dirichlet(torch.distributions.Dirichlet):  # type: ignore[misc]
    """Dirichlet(concentration), sampled by gammad on the tensor's own device.

    Each component is above 0 and below 1, unless `clamp` is False. Seeds are as for
    Gamma.
    """

    _clamp = True

    def __init__(
        self,
        concentration: Any,
        validate_args: bool | None = None,
        *,
        clamp: bool = True,
    ) -> None:
        join_pyro(Dirichlet)
        super().__init__(concentration, validate_args)
        self._clamp = clamp

    def expand(self, batch_shape: Any, _instance: Any = None) -> Any:
        new = self._get_checked_instance(Dirichlet, _instance)
        new._clamp = self._clamp
        return super().expand(batch_shape, new)

    def sample(
        self, sample_shape: Any = (), *, generator: Any = None, log: bool = False
    ) -> Any:
        """As `rsample`, with no gradient."""
        with torch.no_grad():
            return self.rsample(sample_shape, **_given(generator, log))

    def rsample(
        self, sample_shape: Any = (), generator: Any = None, *, log: bool = False
    ) -> Any:
        """Samples with gradients. With `log`, their logs, which are never clamped."""
        return sample_dirichlet(
            self, sample_shape, portable_seed, generator, log, self._clamp
        )


class Beta(torch.distributions.Beta):  # type: ignore[misc]
    """Beta(concentration1, concentration0): the first of a Dirichlet pair."""

    _clamp = True

    def __init__(
        self,
        concentration1: Any,
        concentration0: Any,
        validate_args: bool | None = None,
        *,
        clamp: bool = True,
    ) -> None:
        join_pyro(Beta)
        super().__init__(concentration1, concentration0, validate_args)
        self._clamp = clamp

    def expand(self, batch_shape: Any, _instance: Any = None) -> Any:
        new = self._get_checked_instance(Beta, _instance)
        new._clamp = self._clamp
        return super().expand(batch_shape, new)

    def sample(
        self, sample_shape: Any = (), *, generator: Any = None, log: bool = False
    ) -> Any:
        """As `rsample`, with no gradient."""
        with torch.no_grad():
            return self.rsample(sample_shape, **_given(generator, log))

    def rsample(
        self, sample_shape: Any = (), generator: Any = None, *, log: bool = False
    ) -> Any:
        """Samples with gradients. With `log`, their logs, which are never clamped."""
        pair = self._dirichlet
        return sample_dirichlet(
            pair, sample_shape, portable_seed, generator, log, self._clamp
        )[..., 0]


def _given(generator: Any, log: bool) -> dict[str, Any]:
    """Only the keywords in use, since a subclass's `rsample` may take neither."""
    keywords = {} if generator is None else {"generator": generator}
    return {**keywords, "log": log} if log else keywords


for _class in Gamma, Dirichlet, Beta:
    join_pyro(_class)
