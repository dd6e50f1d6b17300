"""An encoder with one more token, which sums up the sequence."""

import torch
from torch import Tensor, nn

from mmground.models.layers.block import LayerSpec
from mmground.models.layers.encoder import Encoder
from mmground.models.layers.tokens import Tokens, prepend


class SummaryEncoder(Encoder):
    """Self-attention over a sequence and a leading token, whose position is learned."""

    def __init__(self, spec: LayerSpec, depth: int) -> None:
        super().__init__(spec, depth)
        self.position = nn.Parameter(torch.randn(1, spec.width))

    def forward(  # type: ignore[override]
        self, token: Tensor, tokens: Tokens, positions: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The (B, D) summary and the (B, L, D) sequence, from a (1, D) or (B, 1, D) token."""
        values = super().forward(tokens.prepend(token), prepend(self.position, positions))
        return values[:, 0], values[:, 1:].contiguous()
