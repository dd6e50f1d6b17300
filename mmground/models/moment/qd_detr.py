"""QD-DETR (Moon et al., CVPR 2023)."""

from typing import Any

import torch
from torch import nn

from mmground.models.layers.encoder import CrossEncoder
from mmground.models.layers.linear import init_xavier
from mmground.models.layers.position import clip_positions
from mmground.models.layers.saliency import SaliencyHead
from mmground.models.layers.summary import SummaryEncoder
from mmground.models.moment.anchor_detr import AnchorDetrRetriever
from mmground.models.moment.steps import Encoded, Pairs
from mmground.registry import MODELS


@MODELS.register_module()
class QDDETR(AnchorDetrRetriever):
    """Clips read the sentence before they read each other, and a learned token rates them."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.cross_encoder = CrossEncoder(self.spec, self.encoder_layers)
        self.encoder = SummaryEncoder(self.spec, self.encoder_layers)
        self.summary_token = nn.Parameter(torch.randn(1, self.width))
        self.saliency_head = SaliencyHead(self.width)
        init_xavier(self.cross_encoder, self.encoder.layers)

    def encode(self, pairs: Pairs) -> Encoded:
        video = pairs.video
        positions = clip_positions(video.mask, self.width)
        clips = self.cross_encoder(video.values, pairs.text, positions, mask=video.mask)
        summary, clips = self.encoder(self.summary_token, video.with_values(clips), positions)
        saliency = self.saliency_head(clips, summary)
        return Encoded(video.with_values(clips), saliency, {"positions": positions})
