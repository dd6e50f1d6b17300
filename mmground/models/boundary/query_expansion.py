"""The plug-in: its fuse step, and the soft-boundary loss of equations 11 to 13."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor

from mmground.errors import UserError
from mmground.models.base import Batch
from mmground.models.boundary.soft_labels import BoundaryLabeller, SoftLabels
from mmground.models.boundary.temporal import GuidedTemporalModel
from mmground.models.layers.joint_space import cosines, joint_part
from mmground.models.layers.linear import Linear
from mmground.models.layers.tokens import Tokens, masked_mean
from mmground.models.moment.base import tokens_of
from mmground.models.moment.plugin import Plugin
from mmground.models.moment.steps import Pairs
from mmground.registry import MODELS

_TEXTS = ("start_tokens", "end_tokens")


@MODELS.register_module()
class QueryExpansion(Plugin):
    """Needs what ``LoadExpansions`` adds and, in training, ``WindowLabels``.

    Args:
        temporal: Arguments of ``GuidedTemporalModel``. None leaves clips and query as they are.
        labels: Arguments of ``BoundaryLabeller``. None leaves the loss out.
        join_texts: The base model gets the start, the query and the end, not the query alone.
        joint_offset: Where, in a clip's feature, the part that shares the text encoder's space
            starts. With None, similarities come from the model's own projections.
        reduction: "sum" or "mean", over a video's clips. Samples are averaged.
    """

    def __init__(
        self,
        width: int,
        temporal: dict | None,
        labels: dict | None,
        join_texts: bool = True,
        joint_offset: int | None = 0,
        loss_weight: float = 1.0,
        reduction: str = "sum",
    ) -> None:
        super().__init__()
        if reduction not in ("sum", "mean"):
            raise UserError(f"The plug-in's reduction is {reduction!r}; choose 'sum' or 'mean'.")
        self.joint_offset, self.loss_weight, self.reduction = joint_offset, loss_weight, reduction
        self.join_texts = join_texts
        self.temporal = None if temporal is None else GuidedTemporalModel(width, **temporal)
        self.labeller = None if labels is None else BoundaryLabeller(**labels)
        if self.labeller:
            self.head = Linear(width, 1)
        if self.temporal or joint_offset is None:
            self.text_names = _TEXTS

    def fuse(self, pairs: Pairs) -> Pairs:
        if not self.temporal:
            return pairs
        start, end = (pairs.other_texts[name] for name in _TEXTS)
        clips, joined = self.temporal(pairs.video.values, start, pairs.text, end)
        text = joined if self.join_texts else pairs.text
        return replace(pairs, video=pairs.video.with_values(clips), text=text)

    @torch.no_grad()
    def soft_labels(self, batch: Batch, projected: Pairs) -> SoftLabels:
        assert self.labeller
        if self.joint_offset is None:
            clips = F.normalize(projected.video.values.float(), dim=-1)
            sentences = [projected.other_texts[name].mean() for name in _TEXTS]
        else:
            sentences = [batch["start_sentence"], batch["end_sentence"]]
            clips = joint_part(batch["clips"], sentences[0].shape[-1], self.joint_offset)
        windows = tokens_of(batch, "windows")
        return self.labeller(
            torch.stack([cosines(clips, sentence) for sentence in sentences], 1),
            projected.video.mask,
            windows.with_values(windows.values / batch["clip_seconds"][:, None, None]),
        )

    def inside_logits(self, clips: Tokens) -> Tensor:
        """Equation 11 before its sigmoid: (B, T), from the encoder's output."""
        return self.head(clips.values)[..., 0].float()

    def loss(self, batch: Batch, projected: Pairs, clips: Tokens) -> dict[str, Tensor]:
        if not self.labeller:
            return {}
        labels = self.soft_labels(batch, projected)
        errors = F.binary_cross_entropy_with_logits(
            self.inside_logits(clips), labels.probabilities, reduction="none"
        )
        per_video = masked_mean(errors, clips.mask, 1)
        if self.reduction == "sum":
            per_video = per_video * clips.lengths
        return {"loss_boundary": self.loss_weight * per_video.mean(), **labels.statistics()}
