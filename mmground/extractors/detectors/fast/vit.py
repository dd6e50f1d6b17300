"""The layers of OWL-ViT's image tower, which is CLIP's, and the function that puts them in."""

from typing import Any

import torch
from torch import Tensor, nn

from mmground.extractors.detectors.fast.attention import attend
from mmground.extractors.detectors.fast.linear import FrozenLinear, freeze_linear_layers

# CLIP's activation is swish(x * _SLOPE) / _SLOPE, so the slope can go into the weights.
_SLOPE = 1.702
# Pixels are measured from here, which keeps the effect of rounding the weights small.
_GREY = 128


class VitLayer(nn.Module):
    """Products are in ``dtype``; the residual stream and the norms stay in float32."""

    def __init__(self, layer: Any, dtype: torch.dtype) -> None:
        super().__init__()
        attention, first, second = layer.self_attn, layer.mlp.fc1, layer.mlp.fc2
        query, key, value = attention.q_proj, attention.k_proj, attention.v_proj
        self.heads, scale = attention.num_heads, attention.head_dim**-0.5
        self.norms = nn.ModuleList([layer.layer_norm1, layer.layer_norm2])
        self.qkv = FrozenLinear(
            torch.cat([query.weight * scale, key.weight, value.weight]),
            torch.cat([query.bias * scale, key.bias, value.bias]),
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
        tokens += self.out(attend(qkv))
        tokens += self.mlp(self.norms[1](tokens))
        return tokens


class PatchEmbedding(nn.Module):
    """Replaces the convolution whose stride is its size by the matrix product that it is.

    It takes uint8 pixels, which bfloat16 holds exactly. Their normalisation is in the weights.
    """

    def __init__(self, convolution: nn.Conv2d, levels: Tensor, dtype: torch.dtype) -> None:
        """``levels`` is (2, 3, 1, 1): black and white as the convolution would be given them."""
        super().__init__()
        self.size, self.dtype = convolution.kernel_size[0], dtype
        self.weight = torch.empty(0, dtype=torch.uint8)  # transformers casts pixels to its type.
        black, white = levels.to(convolution.weight)
        step = (white - black) / 255
        self.linear = FrozenLinear((convolution.weight * step).flatten(1), None, dtype)
        self.on_grey = (convolution.weight * (black + _GREY * step)).sum(dim=(1, 2, 3))

    def forward(self, pixels: Tensor) -> Tensor:
        """(B, 3, H, W) to float32 (B, C, H / size, W / size)."""
        patches = pixels.unfold(2, self.size, self.size).unfold(3, self.size, self.size)
        rows = patches.permute(0, 2, 3, 1, 4, 5).flatten(3).to(self.dtype).sub_(_GREY)
        return (self.linear(rows) + self.on_grey).permute(0, 3, 1, 2)


def accelerate(network: Any, levels: Tensor, dtype: torch.dtype) -> None:
    """Cut ``OwlViTForObjectDetection`` down to its image side. ``dtype`` is for the tower."""
    del network.owlvit.text_model, network.owlvit.text_projection, network.owlvit.visual_projection
    tower = network.owlvit.requires_grad_(False).vision_model
    embeddings = tower.embeddings
    embeddings.patch_embedding = PatchEmbedding(embeddings.patch_embedding, levels, dtype)
    tower.encoder.layers = nn.ModuleList(VitLayer(layer, dtype) for layer in tower.encoder.layers)
    freeze_linear_layers(network)
    # The weights' file stays mapped, with every page that was read, while any tensor lies in it.
    for weight in network.parameters():
        weight.data = weight.data.clone()
