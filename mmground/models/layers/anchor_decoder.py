"""DAB-DETR's decoder in one dimension: each query is a span, which every layer refines."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from mmground.models.layers.attention import BareAttention
from mmground.models.layers.block import LayerSpec
from mmground.models.layers.decoder import BaseDecoder, DecoderBlock, Proposals
from mmground.models.layers.linear import MLP, Linear, init_xavier
from mmground.models.layers.position import sine_encoding
from mmground.models.layers.tokens import Tokens


def _logit(fractions: Tensor) -> Tensor:
    return (fractions.clamp(min=1e-3) / (1 - fractions).clamp(min=1e-3)).log()


class AnchorDecoderLayer(DecoderBlock):
    """Content meets content and position meets position, each in its own half of a head."""

    def __init__(self, spec: LayerSpec, first: bool) -> None:
        super().__init__(spec)
        width = spec.width
        self.self_query, self.self_key, self.self_value = (Linear(width, width) for _ in range(3))
        self.self_query_position, self.self_key_position = (Linear(width, width) for _ in range(2))
        self.attention = BareAttention(width, spec.heads, spec.dropout)
        self.query, self.key, self.value = (Linear(width, width) for _ in range(3))
        self.query_sines, self.key_position = (Linear(width, width) for _ in range(2))
        self.query_position = Linear(width, width) if first else None
        self.cross_attention = BareAttention(width, spec.heads, spec.dropout)

    def read_queries(self, content: Tensor, placement: Tensor) -> Tensor:
        query = self.self_query(content) + self.self_query_position(placement)
        key = self.self_key(content) + self.self_key_position(placement)
        attended = self.attention(query, key, self.self_value(content), None)
        return self.norm1(content + self.drop_branch(attended))

    def read_memory(
        self, content: Tensor, placement: Tensor, sines: Tensor, memory: Tokens, positions: Tensor
    ) -> Tensor:
        query, key = self.query(content), self.key(memory.values)
        key_position = self.key_position(positions)
        if self.query_position is not None:
            query, key = query + self.query_position(placement), key + key_position
        read = self.cross_attention(
            self._pair_heads(query, self.query_sines(sines)),
            self._pair_heads(key, key_position),
            self.value(memory.values),
            memory.mask,
        )
        return self.finish(content, read)

    def _pair_heads(self, *halves: Tensor) -> Tensor:
        by_head = [half.unflatten(-1, (self.cross_attention.heads, -1)) for half in halves]
        return torch.cat(by_head, -1).flatten(-2)


class BaseAnchorDecoder(BaseDecoder):
    """The refinement loop. Subclasses say how an anchor is embedded and moved."""

    #: Whether the layers send gradients to the first anchors; they never do to later ones.
    steers_first_anchors = True
    #: Whether a layer's span is an offset from the anchor that it made, not the one it was given.
    proposes_from_refined = False

    def __init__(self, spec: LayerSpec, depth: int) -> None:
        super().__init__(spec.width)
        self.layers: Any = nn.ModuleList(
            AnchorDecoderLayer(spec, index == 0) for index in range(depth)
        )
        self.reach_head = MLP(spec.width, spec.width, 1)
        init_xavier(self.layers, self.reach_head)

    def embed(self, anchors: Tensor, content: Tensor, first: bool) -> tuple[Tensor, Tensor]:
        """Two (B, Q, D) embeddings: the queries' placement, and sines to meet clip positions."""
        raise NotImplementedError

    def shift(self, content: Tensor) -> Tensor:
        """(B, Q, 2) to add to the anchors' logits."""
        raise NotImplementedError

    def forward(
        self,
        memory: Tokens,
        positions: Tensor,
        anchors: Tensor,
        content: Tensor | None = None,
        gate: Callable[[Tensor], Tensor] | None = None,
    ) -> Proposals:
        """Refine (B or 1, Q, 2) anchors: centre and width, as fractions of the video.

        Args:
            content: (B, Q, D) to start from, in place of zeros.
            gate: Changes the content just before it first reads the memory.
        """
        if content is None:
            content = self.blank_content(memory, anchors.shape[1])
        contents, history = [], [anchors]
        for index, layer in enumerate(self.layers):
            first = index == 0
            anchors = history[-1] if first and self.steers_first_anchors else history[-1].detach()
            placement, sines = self.embed(anchors, content, first)
            sines = sines * (self.reach_head(content).sigmoid() / anchors[..., 1:])
            content = layer.read_queries(content, placement)
            if first and gate is not None:
                content = gate(content)
            content = layer.read_memory(content, placement, sines, memory, positions)
            contents.append(content)
            if self.proposes_from_refined or index + 1 < len(self.layers):
                history.append((self.shift(content) + _logit(anchors)).sigmoid())
        history = [anchor.expand(len(memory.values), -1, -1) for anchor in history]
        return self.propose(contents, _logit(self.supervised(history[-len(contents) :])))


class AnchorDecoder(BaseAnchorDecoder):
    """QD-DETR's decoder, which the later models took over. It needs two layers or more."""

    def __init__(self, spec: LayerSpec, depth: int) -> None:
        super().__init__(spec, depth)
        width = spec.width
        self.placement_head = MLP(width, width, width)
        self.scale_head = MLP(width, width, width)
        self.shift_head = MLP(width, width, width, 2)
        init_xavier(self.placement_head, self.scale_head, self.shift_head)
        nn.init.zeros_(self.shift_head.get_parameter("layers.2.bias"))

    def embed(self, anchors: Tensor, content: Tensor, first: bool) -> tuple[Tensor, Tensor]:
        sines = sine_encoding(anchors, self.width // 2).flatten(-2)
        return self.placement_head(sines), sines if first else sines * self.scale_head(content)

    def shift(self, content: Tensor) -> Tensor:
        return self.shift_head(content)
