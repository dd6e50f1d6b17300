"""The rest of mmdet's Grounding DINO, and the function that puts the layers in."""

from typing import Any

import torch
from torch import Tensor, nn

from mmground.extractors.detectors.fast.deformable import DeformableAttention
from mmground.extractors.detectors.fast.linear import FrozenLinear, blocks, freeze_linear_layers
from mmground.extractors.detectors.fast.swin import SwinBlock


class FeedForward(nn.Module):
    """Replaces mmcv's ``FFN`` with a ReLU, whose hidden layer takes 180 MB for a frame."""

    def __init__(self, ffn: Any, dtype: torch.dtype) -> None:
        super().__init__()
        self.first = FrozenLinear.of(ffn.layers[0][0], dtype, "relu")
        self.second = FrozenLinear.of(ffn.layers[1], dtype)

    def forward(self, tokens: Tensor) -> Tensor:
        """(B, N, C) to the same, in place."""
        for block in blocks(tokens.shape[1], tokens.device):
            tokens[:, block].add_(self.second(self.first(tokens[:, block])))
        return tokens


class Fusion(nn.Module):
    """Replaces mmdet's ``BiMultiHeadAttention``, for one unpadded prompt.

    mmdet takes some 20,000 image tokens through three wide projections. Matrix products are
    associative, so here those projections are applied to the few text tokens.
    """

    def __init__(self, attention: Any) -> None:
        super().__init__()
        self.parts = attention

    def forward(self, image: Tensor, text: Tensor, **unused: Any) -> tuple[Tensor, Tensor]:
        """What (B, N, C) image tokens and (B, T, C) text tokens each read from the other."""
        parts = self.parts
        by_head = (parts.num_heads, -1)
        keys = parts.l_proj(text).unflatten(2, by_head).transpose(1, 2) * parts.scale
        probes = keys @ parts.v_proj.weight.unflatten(0, by_head)  # (B, heads, T, C)
        offsets = keys @ parts.v_proj.bias.unflatten(0, by_head)[..., None]
        logits = torch.baddbmm(offsets.flatten(1, 2), probes.flatten(1, 2), image.mT)

        values = parts.values_l_proj(text).unflatten(2, by_head).transpose(1, 2)
        replies = (values @ parts.out_v_proj.weight.T.unflatten(0, by_head)).flatten(1, 2)
        over_text = logits.unflatten(1, by_head).softmax(dim=2).flatten(1, 2)
        for_image = torch.baddbmm(parts.out_v_proj.bias, over_text.mT, replies)

        pooled = (logits.softmax(dim=2) @ image).unflatten(1, by_head)
        read = pooled @ parts.values_v_proj.weight.unflatten(0, by_head).mT
        read = read.transpose(1, 2).flatten(2) + parts.values_v_proj.bias
        return for_image, parts.out_l_proj(read)


def accelerate(network: Any, dtype: torch.dtype) -> None:
    """Swap the layers of mmdet's ``GroundingDINO``. ``dtype`` is for the backbone and encoder."""
    for stage in getattr(network.backbone, "stages", []):  # A ResNet has none, and stays as it is.
        for index, block in enumerate(stage.blocks):
            stage.blocks[index] = SwinBlock(block, dtype)
    for layer in network.encoder.layers:
        layer.self_attn = DeformableAttention(layer.self_attn, dtype)
        layer.ffn = FeedForward(layer.ffn, dtype)
    for layer in network.encoder.fusion_layers:
        layer.attn = Fusion(layer.attn)
    for layer in network.decoder.layers:
        layer.cross_attn = DeformableAttention(layer.cross_attn, torch.float32)
    for part in (network.backbone, network.decoder, network.bbox_head):
        freeze_linear_layers(part)
