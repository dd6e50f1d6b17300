"""The layers of CLIP's image tower, which OWL-ViT's is."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmground.extractors.detectors.fast.linear import FrozenLinear

# CLIP's activation is swish(x * _SLOPE) / _SLOPE, so the slope can go into the weights.
_SLOPE = 1.702


class VitLayer(nn.Module):
    """Products are in ``dtype``; the residual stream and the norms stay in float32."""

    def __init__(self, layer: Any, dtype: torch.dtype) -> None:
        super().__init__()
        attention, first, second = layer.self_attn, layer.mlp.fc1, layer.mlp.fc2
        parts = (attention.q_proj, attention.k_proj, attention.v_proj)
        self.heads = attention.num_heads
        self.norms = nn.ModuleList([layer.layer_norm1, layer.layer_norm2])
        self.qkv = FrozenLinear(
            torch.cat([part.weight for part in parts]),
            torch.cat([part.bias for part in parts]),
            dtype,
        )
        self.out = FrozenLinear.of(attention.out_proj, dtype)
        self.mlp = nn.Sequential(
            FrozenLinear(first.weight * _SLOPE, first.bias * _SLOPE, dtype, "swish"),
            FrozenLinear(second.weight / _SLOPE, second.bias, dtype),
        )

    def forward(self, tokens: Tensor, *unused: Any, **unused_options: Any) -> Tensor:
        """(B, N, C) to the same, in place."""
        qkv = self.qkv(self.norms[0](tokens)).unflatten(2, (3, self.heads, -1))
        attended = _attend(*qkv.permute(2, 0, 3, 1, 4))
        tokens += self.out(attended.transpose(1, 2).flatten(2))
        tokens += self.mlp(self.norms[1](tokens))
        return tokens


class PatchEmbedding(nn.Module):
    """Replaces the convolution whose stride is its size by the matrix product that it is."""

    def __init__(self, convolution: nn.Conv2d) -> None:
        super().__init__()
        self.size = convolution.kernel_size[0]
        self.weight = convolution.weight  # transformers reads its type.
        self.linear = FrozenLinear(convolution.weight.flatten(1), convolution.bias, torch.float32)

    def forward(self, pixels: Tensor) -> Tensor:
        """(B, 3, H, W) to (B, C, H / size, W / size)."""
        patches = pixels.unfold(2, self.size, self.size).unfold(3, self.size, self.size)
        return self.linear(patches.permute(0, 2, 3, 1, 4, 5).flatten(3)).permute(0, 3, 1, 2)


def _attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """All (B, heads, N, D)."""
    if query.is_cpu and query.dtype == torch.bfloat16:
        # torch's fused kernel is no quicker in bfloat16 than in float32, but its products are.
        # A head at a time keeps the logits in the cache.
        parts = (query * query.shape[-1] ** -0.5, key, value)
        heads = zip(*(part.flatten(0, 1) for part in parts), strict=True)
        return torch.stack([(q @ k.T).softmax(dim=-1) @ v for q, k, v in heads]).view(value.shape)
    return F.scaled_dot_product_attention(query, key, value)
