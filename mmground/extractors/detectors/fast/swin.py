"""A block of mmdet's Swin Transformer."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmground.extractors.detectors.fast.linear import FrozenLinear, blocks


class SwinBlock(nn.Module):
    """Takes a few windows at a time through the whole block.

    One gather does the padding, shifting and partitioning, each of which mmdet does by a copy.
    """

    def __init__(self, block: Any, dtype: torch.dtype) -> None:
        super().__init__()
        attention = block.attn.w_msa
        self.window, self.shift = block.attn.window_size, block.attn.shift_size
        self.heads, self.scale = attention.num_heads, attention.scale
        self.norms = nn.ModuleList([block.norm1, block.norm2])
        self.qkv = FrozenLinear.of(attention.qkv, dtype)
        self.out = FrozenLinear.of(attention.proj, dtype)
        self.mlp = nn.Sequential(
            FrozenLinear.of(block.ffn.layers[0][0], dtype, "gelu"),
            FrozenLinear.of(block.ffn.layers[1], dtype),
        )
        table = attention.relative_position_bias_table.detach()
        self.position_bias = table[attention.relative_position_index].permute(2, 0, 1).contiguous()

    def forward(self, tokens: Tensor, shape: tuple[int, int]) -> Tensor:
        """(B, height * width, C) to the same."""
        count = tokens.shape[1]
        members, regions = self._windows(*shape, tokens.device)
        tokens = F.pad(tokens, (0, 0, 0, 1))  # A spare token, which all padding points to.
        for block in blocks(len(members), tokens.device, self.window**2):
            places = members[block]
            windows = tokens.index_select(1, places.flatten()).unflatten(1, places.shape)
            normed = self.norms[0](windows).mul_((places < count)[..., None])
            windows += self.out(self._attend(normed, regions[block]))
            windows += self.mlp(self.norms[1](windows))
            tokens.index_copy_(1, places.flatten(), windows.flatten(1, 2))
        return tokens[:, :count]

    def _windows(self, height: int, width: int, device: torch.device) -> tuple[Tensor, Tensor]:
        """(windows, window ** 2) twice: each place's token, and which edges it has wrapped over."""
        rows, columns = (
            torch.arange(size + -size % self.window, device=device).roll(-self.shift)
            for size in (height, width)
        )
        rows, columns = rows.view(-1, 1, self.window, 1), columns.view(1, -1, 1, self.window)
        inside = (rows < height) & (columns < width)
        members = torch.where(inside, rows * width + columns, height * width)
        regions = 2 * (rows < self.shift) + (columns < self.shift)
        return members.view(-1, self.window**2), regions.view(-1, self.window**2)

    def _attend(self, windows: Tensor, regions: Tensor) -> Tensor:
        """(B, windows, window ** 2, C) to the same."""
        qkv = self.qkv(windows).unflatten(3, (3, self.heads, -1))
        query, key, value = qkv.permute(3, 0, 1, 4, 2, 5).contiguous()
        logits = torch.add(self.position_bias, query @ key.mT, alpha=self.scale)
        if self.shift:
            logits -= 100.0 * (regions[:, None, :, None] != regions[:, None, None])
        return (logits.softmax(dim=-1).to(value.dtype) @ value).transpose(2, 3).flatten(3)
