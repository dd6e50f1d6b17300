"""Dropout that is cheap on the CPU."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

_LEVELS = 2**16


def dropout(inputs: Tensor, rate: float) -> Tensor:
    """Training-mode dropout, from PyTorch's generator.

    PyTorch's CPU kernel draws a double for each element. This cuts each 64-bit draw in four, so
    ``rate`` is rounded to a multiple of 1/65536.
    """
    if not rate or not inputs.is_cpu:
        return F.dropout(inputs, rate)
    count, dropped = inputs.numel(), min(round(rate * _LEVELS), _LEVELS - 1)
    draws = torch.empty(-(-count // 4), dtype=torch.int64).random_(-(2**63), None)
    kept = draws.numpy().view(np.uint16)[:count] >= dropped
    # As bytes, because PyTorch converts booleans one at a time.
    scale = torch.from_numpy(kept.view(np.uint8)).view(inputs.shape).to(inputs.dtype)
    return inputs * scale.mul_(_LEVELS / (_LEVELS - dropped))


class Dropout(nn.Module):
    """Drops elements or, with ``whole_samples``, a sample's whole branch (stochastic depth)."""

    def __init__(self, rate: float, whole_samples: bool = False) -> None:
        super().__init__()
        self.rate = rate
        self.whole_samples = whole_samples

    def forward(self, inputs: Tensor) -> Tensor:
        if not self.training:
            return inputs
        if self.whole_samples:
            return inputs * dropout(inputs.new_ones(len(inputs), 1, 1), self.rate)
        return dropout(inputs, self.rate)
