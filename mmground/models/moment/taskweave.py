"""TaskWeave (Yang et al., CVPR 2024)."""

from dataclasses import replace
from typing import Any

import torch
import torch.nn.functional as F
from mmengine.logging import MessageHub
from torch import Tensor, nn

from mmground.errors import UserError
from mmground.models.base import Batch
from mmground.models.layers.encoder import CrossEncoder, Encoder
from mmground.models.layers.linear import Linear, init_xavier
from mmground.models.layers.position import clip_positions
from mmground.models.layers.tokens import Tokens, masked_mean
from mmground.models.losses.spans import to_start_end
from mmground.models.moment.anchor_detr import AnchorDetrRetriever
from mmground.models.moment.steps import Encoded, Moments, Pairs
from mmground.registry import MODELS

_FEEDBACKS = ("mr2hd", "hd2mr")


def local_max(clips: Tokens) -> Tokens:
    """Each channel's maximum over the five clips round each clip."""
    # Padding is lowered by addition, which is much quicker than a masked fill and stays finite.
    lowered = clips.values - 1e4 * ~clips.mask[..., None]
    # Seen as a channels-last picture, the sequence is pooled without a copy.
    pooled = F.max_pool2d(lowered[:, None].permute(0, 3, 1, 2), (1, 5), 1, (0, 2))
    return clips.with_values(clips.with_values(pooled[:, :, 0].mT).zero_padded())


def coverage(spans: Tensor, mask: Tensor) -> Tensor:
    """(B, T) unit vectors: how many of the (B, Q, 2) spans cover each clip, counted by halves."""
    halves = 2 * mask.sum(1)[:, None, None]
    start, end = (to_start_end(spans) * halves).clamp(min=0).minimum(halves - 1).long().split(1, -1)
    times = torch.arange(2 * mask.shape[1], device=mask.device)
    counts = ((start <= times) & (times <= end)).sum(1).unflatten(1, (-1, 2)).sum(2)
    return F.normalize(counts.float(), dim=1)


@MODELS.register_module()
class TaskWeave(AnchorDetrRetriever):
    """A branch for each task round a shared encoder; late in training, one task guides the other.

    Args:
        feedback: "mr2hd": the proposed moments stress clips before they are rated. "hd2mr": the
            clips rated above the mean are stressed before moments are sought.
        feedback_epoch: Training uses the feedback once this many epochs are done. Prediction
            always does.
    """

    def __init__(self, feedback: str = "mr2hd", feedback_epoch: int = 100, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if feedback not in _FEEDBACKS:
            raise UserError(f"model.feedback is {feedback!r}; choose one of {_FEEDBACKS}.")
        self.feedback, self.feedback_epoch = feedback, feedback_epoch
        width = self.width
        self.cross_encoder = CrossEncoder(self.spec, self.encoder_layers)
        self.encoder = Encoder(self.spec, 2)
        self.moment_input, self.highlight_input = Linear(width, width), Linear(width, width)
        # The reference multiplies the moment expert's convolution by the padding mask, so no real
        # clip passes it. What is left of that expert is its norm's bias and its projection.
        self.expert_bias = nn.Parameter(torch.zeros(width))
        self.expert_projection = Linear(width, width)
        self.saliency_head: Any = nn.ModuleList(Linear(width, out) for out in (width, width, 1))
        self.moment_log_variance = nn.Parameter(torch.zeros(()))
        self.highlight_log_variance = nn.Parameter(torch.zeros(()))
        init_xavier(self.cross_encoder, self.encoder, self.moment_input, self.highlight_input)
        init_xavier(self.expert_projection)

    def _feeds(self, direction: str) -> bool:
        epoch = MessageHub.get_current_instance().get_info("epoch", 0)
        return self.feedback == direction and (not self.training or epoch >= self.feedback_epoch)

    def _read_text(self, video: Tokens, text: Tokens, positions: Tensor) -> Tokens:
        clips = self.cross_encoder(video.values, text, positions, mask=video.mask)
        return local_max(video.with_values(clips))

    def _share(self, clips: Tokens, positions: Tensor) -> Tensor:
        return local_max(clips.with_values(self.encoder(clips, positions))).values

    def _highlights(self, clips: Tokens, positions: Tensor) -> Tensor:
        inputs = self.highlight_input(clips.values).float()
        return inputs * self._share(clips.with_values(inputs), positions)

    def _rate(self, highlights: Tensor, stress: Tensor | float = 0.0) -> Tensor:
        # The head's layers have no activation between them, so they fold into one vector.
        weight, bias = (
            torch.ones_like(highlights[0, :1, :1]),
            torch.zeros_like(highlights[0, 0, :1]),
        )
        for layer in reversed(self.saliency_head):
            weight, bias = weight @ layer.weight, bias + weight @ layer.bias
        rated = (highlights * weight).sum(-1) * (1 + stress) + bias
        return rated + highlights.sum(-1) * self.width**-0.5

    def encode(self, pairs: Pairs) -> Encoded:
        video = pairs.video
        positions = clip_positions(video.mask, self.width)
        clips = self._read_text(video, pairs.text, positions)
        highlights = self._highlights(clips, positions)
        saliency = self._rate(highlights)
        if self._feeds("hd2mr"):
            salient = saliency > masked_mean(saliency, video.mask, 1)[:, None]
            stressed = video.with_values(video.values * (1.0 + salient[..., None]))
            clips = self._read_text(stressed, pairs.text, positions)
        inputs = clips.with_values(self.moment_input(clips.values).float())
        memory = self.expert_projection(self.expert_bias) * self._share(inputs, positions)
        extras = {"positions": positions, "highlights": highlights}
        return Encoded(video.with_values(memory), saliency, extras)

    def encode_negatives(self, pairs: Pairs, positives: Encoded, partners: Tensor) -> Encoded:
        positions = positives.extras["positions"]
        clips = self._read_text(pairs.video, pairs.text, positions)
        return Encoded(clips, self._rate(self._highlights(clips, positions)))

    def decode(self, encoded: Encoded, batch: Batch) -> Moments:
        moments = super().decode(encoded, batch)
        if not self._feeds("mr2hd"):
            return moments
        stress = coverage(moments.extras["proposals"].spans[-1], encoded.clips.mask)
        return replace(moments, saliency=self._rate(encoded.extras["highlights"], stress))

    def head_losses(
        self, batch: Batch, projected: Pairs, encoded: Encoded, moments: Moments
    ) -> dict[str, Tensor]:
        """Each task's losses over its learned variance."""
        losses = super().head_losses(batch, projected, encoded, moments)
        highlight, moment = self.highlight_log_variance, self.moment_log_variance
        saliency = losses.pop("loss_saliency") / highlight.exp()
        losses = {name: value / moment.exp() for name, value in losses.items()}
        return losses | {"loss_saliency": saliency, "loss_variance": highlight + moment}
