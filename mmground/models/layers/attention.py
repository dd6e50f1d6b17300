"""Multi-head attention. A mask is (B, keys) or (B, queries, keys), True where a key may be read."""

from collections.abc import Iterable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmground.models.layers.dropout import Dropout
from mmground.models.layers.linear import Linear, linear
from mmground.models.layers.packing import UNPACKED, Packing

# PyTorch's fused CPU kernel is slower than plain products on fewer keys than this. With dropout,
# or keys wider than values, it is not used at all, and its fallback is slower too.
_FEWEST_FUSED = 64
# Its CPU softmax is ten times slower on rows that do not fill a vector register.
_LANES = 16


def _over_heads(mask: Tensor) -> Tensor:
    return mask[:, None, None] if mask.dim() == 2 else mask[:, None]


def _softmax(scores: Tensor) -> Tensor:
    keys = scores.shape[-1]
    if keys >= _LANES or not scores.is_cpu:
        return scores.softmax(-1)
    return F.pad(scores, (0, _LANES - keys), value=-torch.inf).softmax(-1)[..., :keys]


class BareAttention(nn.Module):
    """Attention between inputs that are projected already. Keys may be wider than values."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.dropout = Dropout(dropout)
        self.out_proj = Linear(width, width)
        nn.init.zeros_(self.out_proj.bias)

    def project(self, query: Tensor, key: Tensor, value: Tensor) -> Iterable[Tensor]:
        return query, key, value

    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        mask: Tensor | None,
        packing: Packing = UNPACKED,
        source_packing: Packing = UNPACKED,
    ) -> Tensor:
        """(B, Q, D), from a query of batch size B or 1.

        Args:
            packing: Of the query and the result.
            source_packing: Of the key and the value.
        """
        query, key, value = self.project(query, key, value)
        query = packing.unpack(query)
        key, value = source_packing.unpack(key), source_packing.unpack(value)
        rate = self.dropout.rate if self.training else 0.0
        fusable = not rate and key.shape[-1] == value.shape[-1] and key.shape[1] >= _FEWEST_FUSED
        if query.is_cpu and not fusable:
            return self.mix(self.weights(query, key, mask), value, packing)
        mixed = F.scaled_dot_product_attention(
            self._split(query).expand(len(key), -1, -1, -1),
            self._split(key),
            self._split(value),
            None if mask is None else _over_heads(mask),
            rate,
        )
        return self._merge(mixed, packing)

    def weights(self, query: Tensor, key: Tensor, mask: Tensor | None) -> Tensor:
        """(B, heads, Q, K) attention weights."""
        query = self._split(query)
        scores = (query * query.shape[-1] ** -0.5) @ self._split(key).contiguous().mT
        if mask is not None:
            scores += _over_heads(mask).to(scores.dtype).log()
        return _softmax(scores)

    def mix(self, weights: Tensor, value: Tensor, packing: Packing = UNPACKED) -> Tensor:
        return self._merge(self.dropout(weights) @ self._split(value), packing)

    def _split(self, inputs: Tensor) -> Tensor:
        return inputs.unflatten(-1, (self.heads, -1)).transpose(1, 2)

    def _merge(self, mixed: Tensor, packing: Packing) -> Tensor:
        return self.out_proj(packing.pack(mixed.transpose(1, 2).flatten(2)))


class Attention(BareAttention):
    """Computes what ``nn.MultiheadAttention`` does, with the same parameters."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__(width, heads, dropout)
        self.in_proj_weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(3 * width, width)))
        self.in_proj_bias = nn.Parameter(torch.zeros(3 * width))

    def project(self, query: Tensor, key: Tensor, value: Tensor) -> Iterable[Tensor]:
        weights, biases = self.in_proj_weight.chunk(3), self.in_proj_bias.chunk(3)
        return map(linear, (query, key, value), weights, biases)
