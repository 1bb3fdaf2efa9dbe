"""Exact gamma samples, with the same bits on every device.

>>> with gammad.local() as client:
...     x = client.gamma(2.5, rate=3, size=(1000, 3), seed=42)
"""

from ._audit import AuditReport, Check, Finding, audit
from ._client import Client, Device, Generator, connect
from ._core import DataLossError, ServiceError
from ._core import version as __version__
from ._daemon import local
from ._summaries import Histogram, Moments

__all__ = [
    "AuditReport",
    "Check",
    "Client",
    "DataLossError",
    "Device",
    "Finding",
    "Generator",
    "Histogram",
    "Moments",
    "ServiceError",
    "__version__",
    "audit",
    "connect",
    "local",
]
