"""Losses on (B, T) clip scores."""

import torch
import torch.nn.functional as F
from torch import Tensor

from mmground.models.layers.tokens import masked_mean

# QVHighlights' three annotators each give up to 4.
_TOP_RATING = 12
_TEMPERATURE = 0.5


def margin_loss(scores: Tensor, pairs: Tensor, margin: float) -> Tensor:
    """Moment-DETR's hinge on (B, P, 2) clip numbers, the more salient clip first."""
    high, low = scores.gather(1, pairs.flatten(1)).view(pairs.shape).unbind(-1)
    return 2 * (margin + low - high).relu().mean()


def rank_loss(scores: Tensor, negatives: Tensor | None, ratings: Tensor, mask: Tensor) -> Tensor:
    """QD-DETR's contrast: at each level of rating, the clips that reach it against all clips.

    Args:
        negatives: The same clips' scores for another video's sentence. They reach no level.
        ratings: (B, T) from 0 to 12, with 0 for padding.
    """
    rivals = scores[None] if negatives is None else torch.stack([scores, negatives])
    total = (rivals / _TEMPERATURE).masked_fill(~mask, -torch.inf).logsumexp((0, 2))
    surprise = total[:, None] - scores / _TEMPERATURE
    levels = torch.arange(1, _TOP_RATING, device=scores.device)[:, None, None]
    return masked_mean(surprise, ratings >= levels, 2).mean(1).sum() / _TOP_RATING


def negative_pair_loss(logits: Tensor, mask: Tensor) -> Tensor:
    """Pushes down every clip's score for another video's sentence."""
    return (F.softplus(logits) * mask).sum(1).mean()
