"""Dropout that is cheap on the CPU."""

from functools import cache
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmground.models.layers.packing import UNPACKED, Packing

#: The most elements in a piece of a mask, and the number of places at which one may start.
_PIECE = 2**20


@cache
def _draws(rate: float, dtype: torch.dtype) -> Tensor:
    """A fixed sequence of independent draws: 0 if dropped, or else the scale."""
    kept = np.random.default_rng(0).random(2 * _PIECE, np.float32) >= rate
    return torch.from_numpy(kept / np.float32(1 - rate)).to(dtype)


def _masked(inputs: Tensor, rate: float, starts: list[int]) -> Tensor:
    draws, outputs = _draws(rate, inputs.dtype), inputs.new_empty(inputs.shape)
    pieces = (values.flatten().split(_PIECE) for values in (inputs, outputs))
    for start, piece, target in zip(starts, *pieces, strict=True):
        torch.mul(piece, draws[start : start + len(piece)], out=target)
    return outputs


class _CpuDropout(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, rate: float) -> Tensor:
        ctx.rate, ctx.starts = rate, torch.randint(_PIECE, (-(-inputs.numel() // _PIECE),)).tolist()
        return _masked(inputs, rate, ctx.starts)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return _masked(grad, ctx.rate, ctx.starts), None


def dropout(inputs: Tensor, rate: float) -> Tensor:
    """Training-mode dropout that follows PyTorch's seed.

    The CPU draws numbers slowly and on one core. So there a mask is pieced together from one long
    sequence of draws, and only where each piece starts is drawn anew, and kept for the gradient.
    """
    if 0 < rate < 1 and inputs.is_cpu and inputs.numel():
        return _CpuDropout.apply(inputs, rate)
    return F.dropout(inputs, rate)


class Dropout(nn.Module):
    """Drops elements or, with ``whole_samples``, a sample's whole branch (stochastic depth)."""

    def __init__(self, rate: float, whole_samples: bool = False) -> None:
        super().__init__()
        self.rate = rate
        self.whole_samples = whole_samples

    def forward(self, inputs: Tensor, packing: Packing = UNPACKED) -> Tensor:
        if not self.training:
            return inputs
        if self.whole_samples:
            kept = dropout(inputs.new_ones(packing.sample_count(inputs)), self.rate)
            return inputs * packing.spread(kept)
        return dropout(inputs, self.rate)
