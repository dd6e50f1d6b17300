"""Multi-scale deformable attention with no compiled op, on any device."""

from functools import lru_cache
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmground.extractors.detectors.fast.linear import FrozenLinear, blocks

#: Each level's height and width. Plain numbers, as reading a tensor's would stall a GPU.
Shapes = tuple[tuple[int, int], ...]


def _level_rows(shapes: Shapes) -> list[int]:
    """The row of the table at which each level starts."""
    return [1 + sum(height + 1 for height, _ in shapes[:level]) for level in range(len(shapes))]


@lru_cache(maxsize=16)
def _sample_places(
    shapes: Shapes, heads: int, points: int, table_shape: torch.Size, device: torch.device
) -> tuple[Tensor, Tensor]:
    """For a query's samples, one for each head, level and point: (2, samples) their level's width
    and height, and (B, 1, samples) the index in the flat table of that level's top left value."""
    batch, rows, columns, _ = table_shape
    level = torch.arange(len(shapes)).repeat_interleave(points).repeat(heads)
    head = torch.arange(heads).repeat_interleave(len(shapes) * points)
    sizes = torch.tensor(shapes)[level].T.flip(0).float().contiguous()
    tops = rows * torch.arange(batch)[:, None, None] + torch.tensor(_level_rows(shapes))[level]
    return sizes.to(device), ((tops * columns + 1) * heads + head).int().to(device)


class DeformableAttention(nn.Module):
    """Replaces mmcv's ``MultiScaleDeformableAttention``, for pictures with no padding.

    Sampling and weighting are one ``embedding_bag`` for each corner of the bilinear square, so the
    samples, 16 times the size of the output, are never stored. The levels lie one under another in
    a table with a border of zeros, which saves testing whether a sample is inside its level.
    """

    def __init__(self, attention: Any, dtype: torch.dtype) -> None:
        super().__init__()
        self.heads, self.points = attention.num_heads, attention.num_points
        self.values = FrozenLinear.of(attention.value_proj, dtype)
        self.out = FrozenLinear.of(attention.output_proj, dtype)
        self.weights = FrozenLinear.of(attention.attention_weights, dtype)
        offsets = attention.sampling_offsets
        self.offsets = nn.ModuleList(
            FrozenLinear(offsets.weight[axis::2], offsets.bias[axis::2], torch.float32)
            for axis in (0, 1)
        )

    def forward(
        self,
        query: Tensor,
        value: Tensor,
        query_pos: Tensor,
        reference_points: Tensor,
        spatial_shapes: Shapes,
        **unused: Any,
    ) -> Tensor:
        """``query`` (B, Q, C), plus what it reads from ``value`` (B, sum of height * width, C).

        ``reference_points`` is (B, Q, levels, 2 or 4).
        """
        table = self._table(value, spatial_shapes)
        sizes, origins = _sample_places(
            spatial_shapes, self.heads, self.points, table.shape, table.device
        )
        columns, table = table.shape[2], table.view(-1, table.shape[3] // self.heads)

        output = torch.empty_like(query)
        for block in blocks(query.shape[1], query.device):
            placed, reference = query[:, block] + query_pos[:, block], reference_points[:, block, 0]
            x, y = (self._coordinate(axis, placed, reference, sizes[axis]) for axis in (0, 1))
            weights = self.weights(placed).float().unflatten(2, (self.heads, -1)).softmax(dim=-1)
            read = self._sample(table, columns, origins, x, y, weights.flatten(2))
            torch.add(query[:, block], self.out(read.view(placed.shape)), out=output[:, block])
        return output

    def _table(self, value: Tensor, shapes: Shapes) -> Tensor:
        """(B, rows, columns, C) projected values."""
        heights, widths = zip(*shapes, strict=True)
        rows, columns = sum(heights) + len(shapes) + 2, max(widths) + 2
        table = value.new_zeros(len(value), rows + 1, columns, value.shape[2])
        levels = value.split([height * width for height, width in shapes], dim=1)
        for level, start, (height, width) in zip(levels, _level_rows(shapes), shapes, strict=True):
            inside = table[:, start : start + height, 1 : width + 1]
            for block in blocks(height, value.device, width):
                inside[:, block] = self.values(level.unflatten(1, (height, width))[:, block])
        return table

    def _coordinate(self, axis: int, query: Tensor, reference: Tensor, sizes: Tensor) -> Tensor:
        """(B, Q, samples) x or y in each sample's own level, from -1 to its size."""
        offsets = self.offsets[axis](query)
        if reference.shape[-1] == 4:
            offsets *= reference[..., axis + 2, None] * (sizes / (2 * self.points))
        return (
            offsets.addcmul_(reference[..., axis, None], sizes)
            .sub_(0.5)
            .clamp_(min=-1)
            .clamp_(max=sizes)
        )

    def _sample(
        self, table: Tensor, columns: int, origins: Tensor, x: Tensor, y: Tensor, weights: Tensor
    ) -> Tensor:
        """(B * Q * heads, C / heads) weighted sums. Overwrites ``x``, ``y`` and ``weights``."""
        left, top = x.floor(), y.floor()
        rightward, downward = x.sub_(left), y.sub_(top)
        index = left.add_(top, alpha=columns).int().mul_(self.heads).add_(origins)
        index = index.view(-1, index.shape[2] // self.heads)
        lower = downward.mul_(weights)
        upper = weights.sub_(lower)
        total = table.new_zeros(len(index), table.shape[1])
        for row, share in enumerate((upper, lower)):
            right = share * rightward
            for column, corner in enumerate((share.sub_(right), right)):
                shifted = table[(row * columns + column) * self.heads :]
                total += F.embedding_bag(
                    index, shifted, mode="sum", per_sample_weights=corner.view(index.shape)
                )
        return total
