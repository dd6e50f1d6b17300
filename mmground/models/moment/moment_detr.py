"""Moment-DETR (Lei, Berg and Bansal, NeurIPS 2021)."""

from typing import Any

import torch.nn.functional as F

from mmground.models.layers.decoder import Decoder, Proposals
from mmground.models.layers.encoder import Encoder
from mmground.models.layers.linear import Linear, init_xavier
from mmground.models.layers.position import clip_positions
from mmground.models.moment.detr import DetrRetriever
from mmground.models.moment.steps import Encoded, Pairs
from mmground.registry import MODELS


class JointDetrRetriever(DetrRetriever):
    """Encodes clips and words as one sequence, which is left in the extras as ``memory``."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.encoder = Encoder(self.spec, self.encoder_layers)
        self.saliency_head = Linear(self.width, 1)
        init_xavier(self.encoder)

    def encode(self, pairs: Pairs) -> Encoded:
        video, joint = pairs.video, pairs.video.join(pairs.text)
        # Words have no positions: the text encoder has seen their order.
        positions = F.pad(
            clip_positions(video.mask, self.width), (0, 0, 0, pairs.text.mask.shape[1])
        )
        memory = joint.with_values(self.encoder(joint, positions))
        length = video.mask.shape[1]
        saliency = self.saliency_head(memory.values)[:, :length, 0].float()
        extras = {"memory": memory, "positions": positions}
        return Encoded(video.with_values(memory.values[:, :length]), saliency, extras)


@MODELS.register_module()
class MomentDETR(JointDetrRetriever):
    """DETR over the joined clips and words."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.decoder = Decoder(self.spec, self.decoder_layers, self.queries)

    def propose(self, encoded: Encoded) -> Proposals:
        return self.decoder(encoded.extras["memory"], encoded.extras["positions"])
