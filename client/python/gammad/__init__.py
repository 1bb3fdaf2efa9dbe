"""Exact gamma samples, with the same bits on every device.

>>> rng = gammad.default_rng(42)
>>> x = rng.gamma(2.5, rate=3, size=(1000, 3))
"""

from . import (
    _numpy,  # noqa: F401  It completes Generator.
    special,
)
from ._audit import AuditReport, Check, Finding, audit
from ._client import Client, Device, connect
from ._core import DataLossError, ServiceError
from ._core import version as __version__
from ._daemon import local
from ._generator import Generator, default_rng
from ._in_process import prepare, set_num_threads
from ._model import Model
from ._sequence import Sequence
from ._summaries import Histogram, Moments, Quantiles

__all__ = [
    "AuditReport",
    "Check",
    "Client",
    "DataLossError",
    "Device",
    "Finding",
    "Generator",
    "Histogram",
    "Model",
    "Moments",
    "Quantiles",
    "Sequence",
    "ServiceError",
    "__version__",
    "audit",
    "connect",
    "default_rng",
    "local",
    "prepare",
    "set_num_threads",
    "special",
]
