"""Differentiable geometry of (..., 2) spans. Every function broadcasts over the leading axes."""

import torch
from torch import Tensor


def to_start_end(spans: Tensor) -> Tensor:
    centre, width = spans.unbind(-1)
    return torch.stack([centre - width / 2, centre + width / 2], -1)


def to_centre_width(spans: Tensor) -> Tensor:
    start, end = spans.unbind(-1)
    return torch.stack([(start + end) / 2, end - start], -1)


def generalized_iou(first: Tensor, second: Tensor) -> Tensor:
    """GIoU of centre, width spans. On a line it is the signed overlap over the hull."""
    start_a, end_a = to_start_end(first).unbind(-1)
    start_b, end_b = to_start_end(second).unbind(-1)
    overlap = torch.minimum(end_a, end_b) - torch.maximum(start_a, start_b)
    hull = torch.maximum(end_a, end_b) - torch.minimum(start_a, start_b)
    return overlap / hull.clamp(min=1e-8)
