"""Transformer encoders. Positions are added to queries and keys in every layer, never to values."""

from torch import Tensor, nn

from mmground.models.layers.attention import Attention, BareAttention
from mmground.models.layers.block import Block, LayerSpec
from mmground.models.layers.tokens import Tokens


def _placed(values: Tensor, positions: Tensor | None) -> Tensor:
    return values if positions is None else values + positions


class EncoderLayer(Block):
    attention_type: type[BareAttention] = Attention

    def __init__(self, spec: LayerSpec) -> None:
        super().__init__(spec)
        self.attention = self.attention_type(spec.width, spec.heads, spec.dropout)
        self.norm1 = nn.LayerNorm(spec.width)
        self.norm2 = nn.LayerNorm(spec.width)


class SelfAttentionLayer(EncoderLayer):
    def forward(self, values: Tensor, mask: Tensor, positions: Tensor | None) -> Tensor:
        placed = _placed(values, positions)
        values = self.norm1(values + self.drop_branch(self.attention(placed, placed, values, mask)))
        return self.norm2(values + self.feed_forward(values))


class CrossAttentionLayer(EncoderLayer):
    """QD-DETR's layer, in which the residual stream goes round the first norm."""

    def forward(self, values: Tensor, query: Tensor, key: Tensor, source: Tokens) -> Tensor:
        return self.update(values, self.attention(query, key, source.values, source.mask))

    def update(self, values: Tensor, attended: Tensor) -> Tensor:
        values = values + self.drop_branch(attended)
        return self.norm2(values + self.feed_forward(self.norm1(values)))


class Encoder(nn.Module):
    """A sequence attends to itself."""

    def __init__(self, spec: LayerSpec, depth: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(SelfAttentionLayer(spec) for _ in range(depth))

    def forward(
        self, tokens: Tokens, positions: Tensor | None, mask: Tensor | None = None
    ) -> Tensor:
        """(B, L, D). A (B, L, L) ``mask`` replaces that of the tokens."""
        values = tokens.values
        for layer in self.layers:
            values = layer(values, tokens.mask if mask is None else mask, positions)
        return values


class CrossEncoder(nn.Module):
    """A sequence attends to another, which does not change."""

    def __init__(self, spec: LayerSpec, depth: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(CrossAttentionLayer(spec) for _ in range(depth))

    def forward(
        self,
        values: Tensor,
        source: Tokens,
        positions: Tensor | None = None,
        source_positions: Tensor | None = None,
    ) -> Tensor:
        key = _placed(source.values, source_positions)
        for layer in self.layers:
            values = layer(values, _placed(values, positions), key, source)
        return values
