"""Transformer blocks whose attention is scaled by a soft weight on each key."""

from typing import Any

import torch
from torch import Tensor, nn

from mmground.models.layers.attention import BareAttention
from mmground.models.layers.block import Block, LayerSpec
from mmground.models.layers.dropout import Dropout
from mmground.models.layers.linear import Linear
from mmground.models.layers.position import sine_encoding

# Weights are floored, so that their logarithms and gradients stay finite.
_FAINT, _SHUT = 1e-10, 1e-30


def projection(in_width: int, spec: LayerSpec) -> nn.Module:
    return nn.Sequential(Dropout(spec.dropout), Linear(in_width, spec.width))


def with_positions(states: Tensor) -> Tensor:
    """Add to (B, L, D) states an encoding of their index, which turns at most a radian a step."""
    steps = torch.arange(states.shape[1], device=states.device)
    return states + sine_encoding(steps / (2 * torch.pi), states.shape[2])


class _WeightedAttention(BareAttention):
    def __init__(self, spec: LayerSpec) -> None:
        super().__init__(spec.width, spec.heads, dropout=0.0)
        self.query = Linear(spec.width, spec.width)
        self.key_value = Linear(spec.width, 2 * spec.width)

    def attend(self, states: Tensor, context: Tensor, key_weights: Tensor | None) -> Tensor:
        key, value = self.key_value(context).chunk(2, dim=-1)
        query = self.query(states)
        if query.dtype != torch.float16:
            return self.mix(self.weights(query, key, key_weights), value)
        # In float16 faint weights round to 0, and a query with no other key gives NaN.
        with torch.autocast(query.device.type, enabled=False):
            weights = self.weights(query.float(), key.float(), key_weights)
        return self.mix(weights, value)


class _WeightedBlock(Block):
    def __init__(self, spec: LayerSpec, cross: bool) -> None:
        super().__init__(spec)
        self.attentions: Any = nn.ModuleList(_WeightedAttention(spec) for _ in range(1 + cross))
        self.norms = nn.ModuleList(nn.LayerNorm(spec.width) for _ in range(2 + cross))
        self.dropout = Dropout(0.0)  # As in CNM, only whole branches have dropout.

    def forward(
        self, states: Tensor, own: Tensor | None, context: Tensor | None, other: Tensor | None
    ) -> Tensor:
        sources = [(None, own), (context, other)]
        for attention, norm, (keys, weights) in zip(
            self.attentions, self.norms, sources, strict=False
        ):
            attended = attention.attend(states, states if keys is None else keys, weights)
            states = norm(states + self.drop_branch(attended))
        return self.norms[-1](states + self.feed_forward(states))


class Blocks(nn.Module):
    """Post-norm layers of self-attention, attention to a context if ``cross``, and feed-forward."""

    def __init__(
        self, spec: LayerSpec, layers: int, causal: bool = False, cross: bool = False
    ) -> None:
        super().__init__()
        self.causal = causal
        self.layers = nn.ModuleList(_WeightedBlock(spec, cross) for _ in range(layers))

    def forward(
        self,
        states: Tensor,
        weights: Tensor | None = None,
        context: Tensor | None = None,
        context_weights: Tensor | None = None,
    ) -> Tensor:
        """(B, L, D) states with (B, L) key weights, and a (B, M, D) context with (B, M) ones."""
        own = None if weights is None else weights[:, None] + _FAINT
        if self.causal:
            earlier = states.new_ones(1, states.shape[1], states.shape[1]).tril()
            own = (earlier if own is None else earlier * own).clamp(min=_SHUT)
        other = None if context_weights is None else context_weights + _FAINT
        for layer in self.layers:
            states = layer(states, own, context, other)
        return states
