"""Refuses an old PyTorch, before the other modules fail on what it lacks."""

import torch

from .._versions import require

require(torch, "PyTorch", 2, 10)
