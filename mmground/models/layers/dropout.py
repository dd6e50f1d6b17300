"""Dropout that is cheap on the CPU."""

from functools import lru_cache

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmground.models.layers.packing import UNPACKED, Packing

_STARTS = 2**20


class _Draws:
    """An endless, fixed sequence of independent draws: 0 if dropped, or else the scale."""

    def __init__(self, rate: float, dtype: torch.dtype) -> None:
        self._rate = rate
        self._generator = np.random.default_rng(0)
        self._drawn = torch.empty(0, dtype=dtype)

    def between(self, start: int, stop: int) -> Tensor:
        if stop > len(self._drawn):
            # It grows by a quarter at least, so that ever longer batches copy it seldom.
            more = stop + max(stop // 4, _STARTS) - len(self._drawn)
            kept = torch.from_numpy(self._generator.random(more, np.float32) >= self._rate)
            self._drawn = torch.cat([self._drawn, kept.to(self._drawn.dtype) / (1 - self._rate)])
        return self._drawn[start:stop]


_draws = lru_cache(maxsize=8)(_Draws)


def dropout(inputs: Tensor, rate: float) -> Tensor:
    """Training-mode dropout that follows PyTorch's seed.

    On the CPU, which draws numbers slowly and on one core, a mask is a stretch of one long
    sequence of draws. Only its start, one of a million, is drawn anew.
    """
    if not 0 < rate < 1 or not inputs.is_cpu:
        return F.dropout(inputs, rate)
    start = int(torch.randint(_STARTS, ()))
    return inputs * _draws(rate, inputs.dtype).between(start, start + inputs.numel()).view_as(
        inputs
    )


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
