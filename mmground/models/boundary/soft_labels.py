"""Boundary probability modelling: equations 5 to 10, for all samples and moments at once."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from mmground.errors import UserError
from mmground.models.layers.tokens import Tokens, masked_mean

_CHOICES = {
    "scores": ("both", "distance", "similarity", "gaussian"),
    "scaling": ("max", "min_max", "none"),
}
# CLIP's best cosine in a video is above this. Dividing by one near or below 0, as other features
# can give, would let noise outweigh any distance, or turn the order round.
_LOWEST_PEAK = 0.2
# Keeps rounding from deciding about a value that lies on the threshold or on a clip's edge.
_SLACK = 1e-4


class SoftLabels(NamedTuple):
    """Attributes:
    probabilities: (B, T), of being inside a moment; 0 on padding.
    annotated, pseudo: (B, W, 2) first and last clip of each moment.
    real: (B, W), False on padding.
    """

    probabilities: Tensor
    annotated: Tensor
    pseudo: Tensor
    real: Tensor

    def statistics(self) -> dict[str, Tensor]:
        """The share of samples with a soft clip, and the clips that a boundary moved on average."""
        soft = (self.probabilities > 0) & (self.probabilities < 1)
        moved = (self.pseudo - self.annotated).abs().float().mean(-1)
        return {
            "soft_share": soft.any(1).float().mean(),
            "boundary_shift": masked_mean(moved, self.real),
        }


def covered_clips(windows: Tensor, lengths: Tensor) -> Tensor:
    """(B, W, 2) start and end, in clips, to the first and last clip that each window touches."""
    first = (windows[..., 0] + _SLACK).floor()
    last = ((windows[..., 1] - _SLACK).ceil() - 1).maximum(first)
    return torch.stack([first, last], -1).long().minimum(lengths[:, None, None] - 1)


def _min_max(values: Tensor, kept: Tensor) -> Tensor:
    """The kept values stretched to [0, 1] along the last axis, or 1 if equal; the others are 0."""
    low = values.masked_fill(~kept, torch.inf).amin(-1, keepdim=True)
    high = values.masked_fill(~kept, -torch.inf).amax(-1, keepdim=True)
    return torch.where(high > low, (values - low) / (high - low), 1.0).masked_fill(~kept, 0)


@dataclass(frozen=True)
class BoundaryLabeller:
    """Turns annotated windows into each clip's probability of being inside one.

    Attributes:
        threshold: The paper's tau.
        scaling: Of the cosines within a video: by their "max", "min_max", or "none".
        scores: "both", or a variant of the paper's table 4. "distance" takes every clip as
            perfectly similar. "similarity" drops the distance from equation 7; equation 5 keeps
            it, as it is the only link to the annotation. "gaussian" lets the annotation fade out.
        sigma: Of "gaussian", as a share of the moment's length.
    """

    threshold: float = 0.8
    scaling: str = "max"
    scores: str = "both"
    sigma: float = 0.25

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise UserError(f"The plug-in's labels.{name} is {value!r}; choose from {choices}.")

    def _similarity(self, cosines: Tensor, mask: Tensor) -> Tensor:
        if self.scores in ("distance", "gaussian"):
            return torch.ones_like(cosines)
        if self.scaling == "max":
            peak = cosines.masked_fill(~mask, -torch.inf).amax(-1, keepdim=True)
            return 1 + (cosines - peak) / peak.clamp(min=_LOWEST_PEAK)
        return _min_max(cosines, mask) if self.scaling == "min_max" else cosines

    def __call__(self, cosines: Tensor, mask: Tensor, windows: Tokens) -> SoftLabels:
        """Args:
        cosines: (B, 2, T), of each clip with the start and with the end description.
        mask: (B, T).
        windows: (B, W, 2) start and end, in clips.
        """
        lengths, times = mask.sum(1), torch.arange(mask.shape[1], device=mask.device)
        annotated = covered_clips(windows.values, lengths)
        # From here the axes are sample, moment, side (start or end) and clip.
        real, count = mask[:, None, None], lengths[:, None, None, None]
        similarity = self._similarity(cosines[:, None], real)

        fit = similarity - (times - annotated[..., None]).abs() / count
        pseudo = fit.masked_fill(~real, -torch.inf).argmax(-1)
        pseudo = torch.where(pseudo[..., :1] > pseudo[..., 1:], annotated, pseudo)

        first, last = pseudo[..., :1], pseudo[..., 1:]
        beyond = torch.stack([first - times, times - last], 2)
        outside = beyond > 0
        if self.scores == "gaussian":
            sigma = self.sigma * (last - first + 1)[..., None]
            sides = torch.exp(-0.5 * (beyond / sigma) ** 2) * outside
        else:
            scores = similarity - beyond / count * (self.scores != "similarity")
            sides = _min_max(scores, outside & real & (scores >= self.threshold - _SLACK))
        labels = torch.where(outside.any(2), sides.sum(2), 1.0)
        probabilities = (labels * windows.mask[..., None]).amax(1) * mask
        return SoftLabels(probabilities, annotated, pseudo, windows.mask)
