"""DETR's decoder: learned queries read the encoder's output, and each proposes a span."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from mmground.models.layers.attention import Attention
from mmground.models.layers.block import Block, LayerSpec
from mmground.models.layers.linear import MLP, Linear, init_xavier
from mmground.models.layers.tokens import Tokens


@dataclass(frozen=True)
class Proposals:
    """What the queries propose after each decoder layer; outside training, after the last alone.

    Attributes:
        spans: (layers, B, Q, 2) centre and width, as fractions of the video.
        logits: (layers, B, Q, 2) moment and background.
    """

    spans: Tensor
    logits: Tensor


class DecoderBlock(Block):
    def __init__(self, spec: LayerSpec) -> None:
        super().__init__(spec)
        self.norm1, self.norm2, self.norm3 = (nn.LayerNorm(spec.width) for _ in range(3))

    def finish(self, content: Tensor, from_memory: Tensor) -> Tensor:
        content = self.norm2(content + self.drop_branch(from_memory))
        return self.norm3(content + self.feed_forward(content))


class DecoderLayer(DecoderBlock):
    def __init__(self, spec: LayerSpec) -> None:
        super().__init__(spec)
        self.attention = Attention(spec.width, spec.heads, spec.dropout)
        self.cross_attention = Attention(spec.width, spec.heads, spec.dropout)

    def forward(self, content: Tensor, queries: Tensor, key: Tensor, memory: Tokens) -> Tensor:
        placed = content + queries
        attended = self.attention(placed, placed, content, None)
        content = self.norm1(content + self.drop_branch(attended))
        read = self.cross_attention(content + queries, key, memory.values, memory.mask)
        return self.finish(content, read)


class BaseDecoder(nn.Module):
    """Holds the heads that turn each layer's queries into proposals."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width
        self.norm = nn.LayerNorm(width)
        self.span_head = MLP(width, width, width, 2)
        self.class_head = Linear(width, 2)

    def blank_content(self, memory: Tokens, queries: int) -> Tensor:
        """Zeros. Without dropout, samples do not differ until they read the memory."""
        samples = len(memory.values) if self.training else 1
        return torch.zeros(samples, queries, self.width, device=memory.values.device)

    def supervised(self, per_layer: list[Tensor]) -> Tensor:
        return torch.stack(per_layer if self.training else per_layer[-1:])

    def propose(self, contents: list[Tensor], span_logits: Tensor | float = 0.0) -> Proposals:
        states = self.norm(self.supervised(contents))
        spans = (self.span_head(states).float() + span_logits).sigmoid()
        return Proposals(spans, self.class_head(states).float())


class Decoder(BaseDecoder):
    def __init__(self, spec: LayerSpec, depth: int, queries: int) -> None:
        super().__init__(spec.width)
        self.queries = nn.Parameter(torch.randn(queries, spec.width))
        self.layers = nn.ModuleList(DecoderLayer(spec) for _ in range(depth))
        init_xavier(self.layers)

    def forward(self, memory: Tokens, positions: Tensor) -> Proposals:
        key = memory.values + positions
        contents = [self.blank_content(memory, len(self.queries))]
        for layer in self.layers:
            contents.append(layer(contents[-1], self.queries, key, memory))
        return self.propose(contents[1:])
