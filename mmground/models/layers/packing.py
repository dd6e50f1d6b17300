"""Leaving a batch's padding out of the layers that treat each token alone."""

import math

from torch import Tensor

# Below this share of padding, moving the tokens costs more than it saves.
_LEAST_PADDING = 0.02
# oneDNN compiles kernels for each count of rows, so counts are rounded up, with some padding.
_ROW_STEP = 32


class Packing:
    """Converts between (B, L, D) sequences and the (N, D) rows of their real tokens.

    Without a mask, and on a GPU, where finding the real tokens would make the step wait, the
    sequences stay as they are.
    """

    def __init__(self, mask: Tensor | None = None) -> None:
        self._places: Tensor | None = None
        if mask is None or not mask.is_cpu:
            return
        rows = math.ceil(int(mask.sum()) / _ROW_STEP) * _ROW_STEP
        if rows < (1 - _LEAST_PADDING) * mask.numel():
            self._shape = mask.shape
            self._places = mask.flatten().argsort(descending=True, stable=True)[:rows]

    def pack(self, values: Tensor) -> Tensor:
        """Also takes (L, D) values that all samples share."""
        if self._places is None:
            return values
        return values.expand(*self._shape, -1).flatten(0, 1).index_select(0, self._places)

    def unpack(self, rows: Tensor) -> Tensor:
        """What was left out comes back as zeros."""
        if self._places is None:
            return rows
        zeros = rows.new_zeros(self._shape.numel(), rows.shape[-1])
        return zeros.index_add_(0, self._places, rows).unflatten(0, self._shape)

    def sample_count(self, rows: Tensor) -> int:
        return len(rows) if self._places is None else self._shape[0]

    def spread(self, per_sample: Tensor) -> Tensor:
        """(B,) values, in a shape that broadcasts over each sample's packed tokens."""
        if self._places is None:
            return per_sample[:, None, None]
        return per_sample[self._places // self._shape[1], None]


UNPACKED = Packing()
