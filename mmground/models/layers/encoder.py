"""Transformer encoders. Positions are added to queries and keys in every layer, never to values."""

from typing import Any

from torch import Tensor, nn

from mmground.models.layers.attention import Attention, BareAttention
from mmground.models.layers.block import Block, LayerSpec
from mmground.models.layers.packing import Packing
from mmground.models.layers.tokens import Tokens


def _placed(values: Tensor, positions: Tensor | None) -> Tensor:
    return values if positions is None else values + positions


def _packed(positions: Tensor | None, packing: Packing) -> Tensor | None:
    return None if positions is None else packing.pack(positions)


class EncoderLayer(Block):
    attention_type: type[BareAttention] = Attention

    def __init__(self, spec: LayerSpec) -> None:
        super().__init__(spec)
        self.attention = self.attention_type(spec.width, spec.heads, spec.dropout)
        self.norm1 = nn.LayerNorm(spec.width)
        self.norm2 = nn.LayerNorm(spec.width)


class SelfAttentionLayer(EncoderLayer):
    def forward(
        self, values: Tensor, mask: Tensor, positions: Tensor | None, packing: Packing
    ) -> Tensor:
        placed = _placed(values, positions)
        attended = self.attention(placed, placed, values, mask, packing, packing)
        values = self.norm1(values + self.drop_branch(attended, packing))
        return self.norm2(values + self.feed_forward(values, packing))


class CrossAttentionLayer(EncoderLayer):
    """QD-DETR's layer, in which the residual stream goes round the first norm."""

    def forward(self, values: Tensor, attended: Tensor, packing: Packing) -> Tensor:
        """Takes the result of ``self.attention``, which each encoder calls in its own way."""
        values = values + self.drop_branch(attended, packing)
        return self.norm2(values + self.feed_forward(self.norm1(values), packing))


class Encoder(nn.Module):
    """A sequence attends to itself."""

    def __init__(self, spec: LayerSpec, depth: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(SelfAttentionLayer(spec) for _ in range(depth))

    def forward(
        self, tokens: Tokens, positions: Tensor | None, mask: Tensor | None = None
    ) -> Tensor:
        """(B, L, D). A (B, L, L) ``mask`` replaces that of the tokens."""
        packing = Packing(tokens.mask)
        values, positions = packing.pack(tokens.values), _packed(positions, packing)
        for layer in self.layers:
            values = layer(values, tokens.mask if mask is None else mask, positions, packing)
        return packing.unpack(values)


class CrossEncoder(nn.Module):
    """A sequence attends to another, which does not change."""

    def __init__(self, spec: LayerSpec, depth: int) -> None:
        super().__init__()
        self.layers: Any = nn.ModuleList(CrossAttentionLayer(spec) for _ in range(depth))

    def forward(
        self,
        values: Tensor,
        source: Tokens,
        positions: Tensor | None = None,
        source_positions: Tensor | None = None,
        mask: Tensor | None = None,
    ) -> Tensor:
        """(B, L, D). The (B, L) ``mask`` of the values saves the work on their padding."""
        packing, source_packing = Packing(mask), Packing(source.mask)
        values, positions = packing.pack(values), _packed(positions, packing)
        read = source_packing.pack(source.values)
        key = _placed(read, _packed(source_positions, source_packing))
        for layer in self.layers:
            query = _placed(values, positions)
            attended = layer.attention(query, key, read, source.mask, packing, source_packing)
            values = layer(values, attended, packing)
        return packing.unpack(values)
