"""Pictures as the pretrained encoders take them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mmground.io.video import Frame

if TYPE_CHECKING:
    import torch


def centre_square(frame: Frame, short_side: int, size: int) -> np.ndarray:
    """Scale the shorter side to ``short_side``, and cut (size, size, 3) from the middle."""
    scale = short_side / min(frame.width, frame.height)
    width, height = round(frame.width * scale), round(frame.height * scale)
    left, top = (width - size) // 2, (height - size) // 2
    return frame.resized(width, height)[top : top + size, left : left + size].copy()


def standardise(
    pictures: np.ndarray, mean: Sequence[float], std: Sequence[float], like: "torch.Tensor"
) -> "torch.Tensor":
    """(..., 3) uint8 to (x / 255 - mean) / std, with the device and number type of ``like``."""
    import torch

    pixels = torch.tensor(np.ascontiguousarray(pictures), device=like.device).float()
    pixels.sub_(255 * pixels.new_tensor(mean)).div_(255 * pixels.new_tensor(std))
    return pixels.to(like.dtype)
