"""Learning and using a probability for each of many windows."""

import torch
from torch import Tensor

from mmground.models.layers.tokens import Tokens, masked_mean

_HIT_IOU = 0.5
_HIT_SHARPNESS = 12.0


def pairwise_iou(first: Tensor, second: Tensor) -> Tensor:
    """(B, M, 2) and (B, N, 2) start and end to (B, M, N)."""
    start_a, end_a = first[:, :, None].unbind(-1)
    start_b, end_b = second[:, None].unbind(-1)
    overlap = (end_a.minimum(end_b) - start_a.maximum(start_b)).clamp(min=0)
    return overlap / (end_a.maximum(end_b) - start_a.minimum(start_b)).clamp(min=1e-8)


def window_loss(logits: Tensor, windows: Tensor, labelled: Tokens, temperature: float) -> Tensor:
    """Cross-entropy against a softmax of the IoU, in which each labelled moment has an equal share.

    Args:
        logits: (B, N), minus infinity where there is no window.
        windows: (B, N, 2).
        labelled: (B, W, 2).
    """
    absent = logits.isneginf()
    iou = pairwise_iou(labelled.values, windows).masked_fill(absent[:, None], 0)
    # Relative to the best, so that a moment shorter than a clip has as sharp a target as any.
    closeness = iou / iou.amax(-1, keepdim=True).clamp(min=1e-8) - 1
    # Windows that miss get nothing: in a long video their small shares would add up to most.
    weights = torch.exp(closeness / temperature) * (iou > 0)
    targets = weights / weights.sum(-1, keepdim=True).clamp(min=1e-8)
    surprise = -logits.log_softmax(1).masked_fill(absent, 0)
    return masked_mean((targets * surprise[:, None]).sum(-1), labelled.mask, 1).mean()


def hit_probabilities(logits: Tensor, windows: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The ``count`` likeliest windows, each with the probability that it is close enough.

    That is the probability of the others among them whose IoU with it is above about 0.5. The
    likeliest window alone is a poor answer when its neighbours are nearly as likely.
    """
    likeliest, order = logits.log_softmax(1).topk(min(count, logits.shape[1]))
    windows = windows.take_along_dim(order[..., None], 1)
    hits = torch.sigmoid((pairwise_iou(windows, windows) - _HIT_IOU) * _HIT_SHARPNESS)
    scores = (hits * likeliest.exp()[:, None]).sum(-1)
    return windows, scores.masked_fill(likeliest.isneginf(), -torch.inf)
