"""Refuses an old PyTorch, before the other modules fail on what it lacks."""

import re

import torch

# A vendor's "2.10.0a0+git" counts as 2.10.
_found = re.match(r"(\d+)\.(\d+)", str(getattr(torch, "__version__", "")))
if _found and (int(_found[1]), int(_found[2])) < (2, 10):
    raise ImportError(
        f"gammad.torch needs PyTorch 2.10 or later, and this is {torch.__version__}"
    )
