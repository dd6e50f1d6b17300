"""Sine encodings of time."""

import math

import torch
from torch import Tensor

from mmground.models.layers.packing import UNPACKED, Packing


def sine_encoding(fractions: Tensor, width: int) -> Tensor:
    """(...) fractions of a video to (..., width): sines and cosines in turn, slower and slower."""
    channels = torch.arange(width, device=fractions.device)
    speeds = 2 * math.pi / 10000 ** (channels // 2 * 2 / width)
    return torch.addcmul(channels % 2 * (math.pi / 2), fractions[..., None], speeds).sin()


def clip_positions(mask: Tensor, width: int) -> Tensor:
    """(B, T, width) encoding of where each clip ends within its own video."""
    ends = mask.cumsum(1)
    return sine_encoding(ends / ends[:, -1:], width)


def with_endpoints(clips: Tensor, mask: Tensor, packing: Packing = UNPACKED) -> Tensor:
    """(B, T, D) to (B, T, D + 2), packed: appends each clip's start and end, as fractions."""
    ends = mask.cumsum(1)
    endpoints = torch.stack([ends - 1, ends], -1) / ends[:, -1:, None]
    return torch.cat([packing.pack(clips), packing.pack(endpoints)], -1)
