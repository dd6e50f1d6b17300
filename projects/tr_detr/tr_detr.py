"""TR-DETR (Sun et al., AAAI 2024): highlights guide the moment, and the moment the highlights."""

from dataclasses import replace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torchvision.ops import sigmoid_focal_loss

from mmground.apis.lighthouse_names import MODEL_RULES
from mmground.models.base import Batch
from mmground.models.layers.dropout import Dropout
from mmground.models.layers.encoder import CrossEncoder, Encoder
from mmground.models.layers.linear import Linear, init_xavier
from mmground.models.layers.position import clip_positions
from mmground.models.layers.tokens import Tokens, masked_mean
from mmground.models.losses.set_loss import SetLoss
from mmground.models.losses.spans import to_start_end
from mmground.models.moment.anchor_detr import AnchorDetrRetriever
from mmground.models.moment.steps import Encoded, Moments, Pairs
from mmground.registry import MODELS

_TEMPERATURE = 0.07

MODEL_RULES["TRDETR"] = [
    (r"^saliency_proj1\.", "saliency_head."),
    (r"^gru_extractor\.gru\.", "moment_reader."),
    (r"^fuser\.cq_attention\.w4C", "refiner.clip_score.weight"),
    (r"^fuser\.cq_attention\.w4Q", "refiner.word_score.weight"),
    (r"^fuser\.cq_attention\.w4mlu", "refiner.pair_scale"),
    (r"^fuser\.cq_attention\.cqa_linear\.conv1d", "refiner.mix"),
    (r"^fuser\.cq_concat\.weighted_pool", "refiner.importance"),
    (r"^fuser\.cq_concat\.conv1d\.conv1d", "refiner.add_sentence"),
]


def _softmax(scores: Tensor, mask: Tensor, dim: int) -> Tensor:
    return scores.masked_fill(~mask, -torch.inf).softmax(dim)


class FocalSetLoss(SetLoss):
    def label_losses(self, logits: Tensor, matched: Tensor) -> Tensor:
        wanted = torch.stack([matched, ~matched], -1).float()
        return sigmoid_focal_loss(logits.float(), wanted).mean((1, 2, 3))


class ClipRefiner(nn.Module):
    """Context-query attention, which plays down what the sentence does not speak of."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)
        self.clip_score, self.word_score, self.importance = (
            nn.Linear(width, 1, bias=False) for _ in range(3)
        )
        self.pair_scale = nn.Parameter(torch.empty(1, width))
        init_xavier(self)
        self.mix = Linear(4 * width, width)
        self.add_sentence = Linear(2 * width, width)

    def forward(self, video: Tokens, text: Tokens) -> Tensor:
        """(B, T, width)."""
        clips, words = self.dropout(video.values), self.dropout(text.values)
        scores = (clips * self.pair_scale) @ words.mT
        scores = scores + self.clip_score(clips) + self.word_score(words).mT
        over_words = _softmax(scores, text.mask[:, None], 2)
        over_clips = _softmax(scores, video.mask[..., None], 1)
        clips = video.values
        said, alike = over_words @ text.values, over_words @ (over_clips.mT @ clips)
        clips = self.mix(torch.cat([clips, said, clips * said, clips * alike], -1))
        sentence = _softmax(self.importance(text.values), text.mask[..., None], 1).mT @ text.values
        return self.add_sentence(torch.cat([clips, sentence.expand_as(clips)], -1)).relu()


@MODELS.register_module()
class TRDETR(AnchorDetrRetriever):
    """Aligns clips and words first, then lets its two tasks inform each other.

    Args:
        local_weight, global_weight: Of aligning the sentence with its clips, and with its video.
    """

    set_loss_type = FocalSetLoss

    def __init__(
        self, local_weight: float = 0.5, global_weight: float = 0.3, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.local_weight, self.global_weight = local_weight, global_weight
        self.refiner = ClipRefiner(self.width, self.spec.dropout)
        self.cross_encoder = CrossEncoder(self.spec, self.encoder_layers)
        self.encoder = Encoder(self.spec, self.encoder_layers)
        self.saliency_head = Linear(self.width, self.width)
        self.moment_reader = nn.GRU(self.width, self.width, batch_first=True)
        init_xavier(self.cross_encoder, self.encoder)

    def rate(self, clips: Tensor) -> Tensor:
        return self.saliency_head(clips).float().sum(-1) / self.width**0.5

    def encode(self, pairs: Pairs) -> Encoded:
        video, positions = pairs.video, clip_positions(pairs.video.mask, self.width)
        refined = self.refiner(video, pairs.text)
        fused = self.cross_encoder(refined, pairs.text, positions, mask=video.mask)
        clips = self.encoder(video.with_values(fused), positions)
        highlights = _softmax(self.rate(clips), video.mask, 1)[..., None]
        clips = self.encoder(video.with_values(clips + highlights * fused), positions)
        return Encoded(video.with_values(clips), None, {"positions": positions, "video": video})

    def decode(self, encoded: Encoded, batch: Batch) -> Moments:
        moments, video = super().decode(encoded, batch), encoded.extras["video"]
        best = (
            moments.extras["proposals"]
            .spans[-1]
            .take_along_dim(moments.scores.argmax(1)[:, None, None], 1)
        )
        likeness = video.values @ self.read_moment(video, best[:, 0])[..., None]
        return replace(moments, saliency=self.rate(encoded.clips.values * (1 + likeness)))

    def read_moment(self, video: Tokens, span: Tensor) -> Tensor:
        """(B, width): the GRU's state after a (B, 2) span's clips, padded to the video's length."""
        lengths = video.lengths[:, None]
        first, last = (to_start_end(span.detach()) * lengths).floor().long().split(1, 1)
        # As in Lighthouse, whose weights expect it, a start before the video counts from its end.
        index = first % lengths + torch.arange(video.mask.shape[1], device=span.device)
        inside = (index <= last) & (index < lengths)
        clips = video.values.take_along_dim((index * inside)[..., None], 1) * inside[..., None]
        return self.moment_reader(clips)[0].take_along_dim(lengths[..., None] - 1, 1)[:, 0]

    def negatives(self, batch: Batch, projected: Pairs, encoded: Encoded) -> None:
        return None

    def head_losses(
        self, batch: Batch, projected: Pairs, encoded: Encoded, moments: Moments
    ) -> dict[str, Tensor]:
        video, text = projected.video, projected.text
        words = text.with_values(F.normalize(text.values, dim=-1)).mean()
        per_clip = (F.normalize(video.values, dim=-1) * words[:, None]).sum(-1) / _TEMPERATURE
        relevant = (batch["saliency"] > 0).float()
        local = F.binary_cross_entropy_with_logits(per_clip, relevant, reduction="none")
        per_video = (F.normalize(text.mean()) @ F.normalize(video.mean()).T).float() / _TEMPERATURE
        own = torch.arange(len(per_video), device=per_video.device)
        whole = (F.cross_entropy(per_video, own) + F.cross_entropy(per_video.T, own)) / 2
        align = self.local_weight * masked_mean(local, video.mask) + self.global_weight * whole
        return super().head_losses(batch, projected, encoded, moments) | {"loss_align": align}
