"""What QD-DETR and its descendants share: learned anchors, and training on negative pairs."""

from typing import Any

import torch
from torch import Tensor, nn

from mmground.models.base import Batch
from mmground.models.layers.anchor_decoder import AnchorDecoder
from mmground.models.layers.decoder import Proposals
from mmground.models.losses.saliency import negative_pair_loss, rank_loss
from mmground.models.moment.base import other_video_partners
from mmground.models.moment.detr import DetrRetriever
from mmground.models.moment.steps import Encoded, Pairs


class AnchorDetrRetriever(DetrRetriever):
    """A subclass writes ``encode``, and leaves the clips' ``positions`` in its extras."""

    prelu = True
    decoder_type = AnchorDecoder

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.anchors = nn.Parameter(torch.randn(self.queries, 2))
        self.decoder = self.decoder_type(self.spec, self.decoder_layers)

    def first_content(self, encoded: Encoded) -> Tensor | None:
        """(B, Q, width) for the queries to start from, or None for zeros."""
        return None

    def propose(self, encoded: Encoded) -> Proposals:
        anchors, content = self.anchors.sigmoid()[None], self.first_content(encoded)
        return self.decoder(encoded.clips, encoded.extras["positions"], anchors, content)

    def encode_negatives(self, pairs: Pairs, positives: Encoded, partners: Tensor) -> Encoded:
        """Only the saliency is used, so a subclass may skip work or take it from ``positives``."""
        return self.encode(pairs)

    def negatives(self, batch: Batch, projected: Pairs, encoded: Encoded) -> Encoded | None:
        """Each video encoded with another video's sentence; None if the batch shows only one."""
        partners = other_video_partners(batch["row"], projected.video.mask.device)
        if partners is None:
            return None
        pairs = self.fuse(projected.with_texts_of(partners))
        return self.encode_negatives(pairs, encoded, partners)

    def saliency_loss(
        self, batch: Batch, projected: Pairs, encoded: Encoded, saliency: Tensor
    ) -> Tensor:
        margin = super().saliency_loss(batch, projected, encoded, saliency)
        negatives = self.negatives(batch, projected, encoded)
        return margin + self.contrast_loss(batch, saliency, encoded, negatives)

    def contrast_loss(
        self, batch: Batch, saliency: Tensor, encoded: Encoded, negatives: Encoded | None
    ) -> Tensor:
        mask = encoded.clips.mask
        rivals = None if negatives is None else negatives.saliency
        loss = rank_loss(saliency, rivals, batch["saliency"], mask)
        return loss if rivals is None else loss + negative_pair_loss(rivals, mask)
