"""STPro's query encoder (section 3.2)."""

import torch
from torch import Tensor, nn

from mmground.registry import MODELS


@MODELS.register_module()
class QueryEncoder(nn.Module):
    """Word vectors through a GRU and one self-attention layer, pooled by learned attention."""

    def __init__(self, word_dim: int, width: int = 512, heads: int = 8, dropout: float = 0.1):
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(word_dim), nn.Linear(word_dim, width))
        self.gru = nn.GRU(width, width, batch_first=True)
        self.attend = nn.TransformerEncoderLayer(width, heads, 2 * width, dropout, batch_first=True)
        self.importance = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        """(B, N, word_dim) words, of which the (B, N) ``mask`` marks the real, to (B, width)."""
        # The GRU reads left to right, so the padding after a sentence cannot reach its words.
        states = self.attend(self.gru(self.project(words))[0], src_key_padding_mask=~mask)
        weights = self.importance(states)[..., 0].masked_fill(~mask, -torch.inf).softmax(dim=1)
        return (weights[..., None] * states).sum(dim=1)
