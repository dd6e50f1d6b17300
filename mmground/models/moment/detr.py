"""What the DETR family of moment retrievers shares."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from mmground.models.base import Batch
from mmground.models.layers.block import LayerSpec
from mmground.models.layers.decoder import Proposals
from mmground.models.layers.packing import Packing
from mmground.models.layers.position import with_endpoints
from mmground.models.layers.projection import input_projection
from mmground.models.layers.tokens import Tokens
from mmground.models.losses.saliency import margin_loss
from mmground.models.losses.set_loss import SetLoss
from mmground.models.losses.spans import to_centre_width, to_start_end
from mmground.models.moment.base import MomentRetriever, tokens_of
from mmground.models.moment.steps import Encoded, Moments, Pairs


def target_spans(batch: Batch) -> Tokens:
    """The labelled windows as (B, W, 2) centre and width, in fractions of the video."""
    windows = tokens_of(batch, "windows")
    fractions = windows.values / batch["duration"].float()[:, None, None]
    return windows.with_values(to_centre_width(fractions))


class DetrRetriever(MomentRetriever):
    """A fixed set of queries proposes spans, and the encoder rates every clip.

    A subclass builds its layers from ``self.spec``, and writes ``encode`` and ``propose``. Training
    needs the labels of ``WindowLabels`` and ``SaliencyLabels``.

    Args:
        set_loss: Arguments of ``SetLoss``.
    """

    #: See ``LayerSpec``.
    prelu = False
    drop_path = False
    set_loss_type = SetLoss

    def __init__(
        self,
        heads: int = 8,
        ffn_width: int = 1024,
        encoder_layers: int = 2,
        decoder_layers: int = 2,
        queries: int = 10,
        dropout: float = 0.1,
        input_dropout: float = 0.5,
        set_loss: dict | None = None,
        saliency_weight: float = 1.0,
        saliency_margin: float = 0.2,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.spec = LayerSpec(self.width, heads, ffn_width, dropout, self.prelu, self.drop_path)
        self.encoder_layers, self.decoder_layers = encoder_layers, decoder_layers
        self.queries = queries
        self.set_loss = self.set_loss_type(**(set_loss or {}))
        self.saliency_weight, self.saliency_margin = saliency_weight, saliency_margin
        self.video_projection = input_projection(self.clip_width + 2, self.width, input_dropout)
        self.text_projection = input_projection(self.token_width, self.width, input_dropout)

    def project_video(self, clips: Tokens) -> Tensor:
        packing = Packing(clips.mask)
        timed = with_endpoints(clips.values, clips.mask, packing)
        return packing.unpack(self.video_projection(timed)).float()

    def project_text(self, tokens: Tokens) -> Tensor:
        directions = tokens.with_values(F.normalize(tokens.values, dim=-1))
        return directions.apply(self.text_projection).float()

    def propose(self, encoded: Encoded) -> Proposals:
        raise NotImplementedError

    def decode(self, encoded: Encoded, batch: Batch) -> Moments:
        proposals = self.propose(encoded)
        windows = to_start_end(proposals.spans[-1]) * batch["duration"].float()[:, None, None]
        scores = torch.softmax(proposals.logits[-1], -1)[..., 0]
        return Moments(windows, scores, encoded.saliency, {"proposals": proposals})

    def saliency_loss(
        self, batch: Batch, projected: Pairs, encoded: Encoded, saliency: Tensor
    ) -> Tensor:
        return margin_loss(saliency, batch["saliency_pairs"], self.saliency_margin)

    def head_losses(
        self, batch: Batch, projected: Pairs, encoded: Encoded, moments: Moments
    ) -> dict[str, Tensor]:
        assert moments.saliency is not None
        losses = self.set_loss(moments.extras["proposals"], target_spans(batch))
        saliency = self.saliency_loss(batch, projected, encoded, moments.saliency)
        return losses | {"loss_saliency": self.saliency_weight * saliency}
