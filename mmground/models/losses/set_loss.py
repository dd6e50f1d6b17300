"""DETR's set loss, for all decoder layers at once."""

from dataclasses import dataclass

import torch
from torch import Tensor

from mmground.models.layers.decoder import Proposals
from mmground.models.layers.tokens import Tokens, masked_mean
from mmground.models.losses.matcher import match
from mmground.models.losses.spans import generalized_iou


@dataclass(frozen=True)
class SetLoss:
    """Matches queries to targets by the costs, then trains them by the weights.

    Attributes:
        background_weight: Of an unmatched query in the label loss, against 1 for a matched one.
    """

    span_cost: float = 10.0
    giou_cost: float = 1.0
    label_cost: float = 4.0
    span_weight: float = 10.0
    giou_weight: float = 1.0
    label_weight: float = 4.0
    background_weight: float = 0.1

    def __call__(self, proposals: Proposals, targets: Tokens) -> dict[str, Tensor]:
        """``loss_span``, ``loss_giou`` and ``loss_label``; earlier layers' end in their number.

        Args:
            targets: (B, W, 2) centre and width, as fractions of the video.
        """
        label_cost = -self.label_cost * proposals.logits.softmax(-1)[..., :1]
        span, giou, matched = self.regress(proposals.spans, targets, label_cost)
        label = self.label_losses(proposals.logits, matched)
        terms = {"span": span, "giou": giou, "label": self.label_weight * label}
        suffixes = [*(f"_{layer}" for layer in range(len(span) - 1)), ""]
        return {
            f"loss_{name}{suffix}": value
            for name, per_layer in terms.items()
            for suffix, value in zip(suffixes, per_layer, strict=True)
        }

    def label_losses(self, logits: Tensor, matched: Tensor) -> Tensor:
        """Each layer's loss, from (layers, B, Q, 2) logits and which queries matched."""
        moment, background = logits.log_softmax(-1).unbind(-1)
        return -torch.where(matched, moment, self.background_weight * background).mean((1, 2))

    def regress(
        self, spans: Tensor, targets: Tokens, extra_cost: Tensor | float = 0.0
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Each layer's weighted L1 and GIoU losses, and which (layers, B, Q) queries matched."""
        spans, wanted = spans[..., None, :], targets.values[:, None]
        distance = (spans - wanted).abs().sum(-1)
        giou = generalized_iou(spans, wanted)
        cost = self.span_cost * distance - self.giou_cost * giou + extra_cost
        matched = match(cost, targets.mask)
        return (
            self.span_weight * masked_mean(distance / 2, matched, (1, 2, 3)),
            self.giou_weight * masked_mean(1 - giou, matched, (1, 2, 3)),
            matched.any(-1),
        )
