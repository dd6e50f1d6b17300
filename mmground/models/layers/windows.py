"""A grid of windows whose number grows linearly with a video's length."""

from functools import lru_cache

import torch
from torch import Tensor

#: Every window of up to this many clips is on the grid.
DENSE_CLIPS = 32


@lru_cache(maxsize=64)
def _grid(clips: int, device: torch.device) -> Tensor:
    """(3, N): each window's first clip, the clip after its last, and its level's unit."""
    levels, unit, shortest = [], 1, 1
    while (shortest - 1) * unit < clips:
        sizes = torch.arange(shortest, DENSE_CLIPS + 1) * unit
        first, size = torch.cartesian_prod(torch.arange(0, clips, unit), sizes).T
        level = torch.stack([first, first + size, torch.full_like(first, unit)])
        levels.append(level[:, first + size - unit < clips])
        unit, shortest = 2 * unit, DENSE_CLIPS // 2 + 1
    return torch.cat(levels, 1).to(device)


def window_grid(lengths: Tensor, longest: int) -> tuple[Tensor, Tensor, Tensor]:
    """Windows over videos of (B,) clips: the first clip, the one after the last, and a mask.

    All three are (B, N), with N under 48 times ``longest``. Beyond ``DENSE_CLIPS``, each doubling
    of the length doubles the spacing of the boundaries, so any run of clips has a window with an
    IoU of 0.9 or more. The windows in a video's mask do not depend on ``longest``.
    """
    first, stop, unit = _grid(longest, lengths.device)
    lengths = lengths[:, None]
    return first.minimum(lengths - 1), stop.minimum(lengths), stop - unit < lengths
