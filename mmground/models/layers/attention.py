"""Multi-head attention. A mask is (B, keys) or (B, queries, keys), True where a key may be read."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmground.models.layers.dropout import Dropout
from mmground.models.layers.linear import Linear, linear


def _over_heads(mask: Tensor) -> Tensor:
    return mask[:, None, None] if mask.dim() == 2 else mask[:, None]


class BareAttention(nn.Module):
    """Attention between inputs that are projected already. Keys may be wider than values."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.dropout = Dropout(dropout)
        self.out_proj = Linear(width, width)
        nn.init.zeros_(self.out_proj.bias)

    def forward(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
        """(B, Q, D), from a query of batch size B or 1."""
        rate = self.dropout.rate if self.training else 0.0
        if query.is_cpu and (rate or key.shape[-1] != value.shape[-1]):
            # The fused CPU kernel takes neither, and PyTorch's fallback is slower than this.
            return self.mix(self.weights(query, key, mask), value)
        mixed = F.scaled_dot_product_attention(
            self._split(query).expand(len(key), -1, -1, -1),
            self._split(key),
            self._split(value),
            None if mask is None else _over_heads(mask),
            rate,
        )
        return self._merge(mixed)

    def weights(self, query: Tensor, key: Tensor, mask: Tensor | None) -> Tensor:
        """(B, heads, Q, K) attention weights."""
        query = self._split(query)
        scores = (query * query.shape[-1] ** -0.5) @ self._split(key).contiguous().mT
        if mask is not None:
            scores += _over_heads(mask).to(scores.dtype).log()
        return scores.softmax(-1)

    def mix(self, weights: Tensor, value: Tensor) -> Tensor:
        return self._merge(self.dropout(weights) @ self._split(value))

    def _split(self, inputs: Tensor) -> Tensor:
        return inputs.unflatten(-1, (self.heads, -1)).transpose(1, 2)

    def _merge(self, mixed: Tensor) -> Tensor:
        return self.out_proj(mixed.transpose(1, 2).flatten(2))


class Attention(BareAttention):
    """Computes what ``nn.MultiheadAttention`` does, with the same parameters."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__(width, heads, dropout)
        self.in_proj_weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(3 * width, width)))
        self.in_proj_bias = nn.Parameter(torch.zeros(3 * width))

    def forward(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
        query, key, value = map(
            linear, (query, key, value), self.in_proj_weight.chunk(3), self.in_proj_bias.chunk(3)
        )
        return super().forward(query, key, value, mask)
