"""Overlap of spans and boxes. Every function broadcasts over the leading axes."""

import numpy as np


def _iou(first: np.ndarray, second: np.ndarray, axes: int) -> np.ndarray:
    """IoU of boxes in ``axes`` dimensions, stored as the low corner and then the high corner."""

    def volume(low: np.ndarray, high: np.ndarray) -> np.ndarray:
        return np.maximum(high - low, 0).prod(axis=-1)

    low_a, high_a = first[..., :axes], first[..., axes : 2 * axes]
    low_b, high_b = second[..., :axes], second[..., axes : 2 * axes]
    shared = volume(np.maximum(low_a, low_b), np.minimum(high_a, high_b))
    union = volume(low_a, high_a) + volume(low_b, high_b) - shared
    return shared / np.where(union > 0, union, 1)


def span_iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """IoU of (..., 2) start, end spans; 0 where both are empty."""
    return _iou(first, second, axes=1)


def box_iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """IoU of (..., 4) x1, y1, x2, y2 boxes. For all pairs, pass ``a[:, None]`` and ``b``."""
    return _iou(first, second, axes=2)


def xywh_to_xyxy(boxes: np.ndarray) -> np.ndarray:
    """Left, top, width, height to corners. A negative size extends left or up."""
    corner, opposite = boxes[..., :2], boxes[..., :2] + boxes[..., 2:]
    return np.concatenate([np.minimum(corner, opposite), np.maximum(corner, opposite)], axis=-1)


def clip_boxes(boxes: np.ndarray, width: float, height: float) -> np.ndarray:
    """Cut (..., 4) corner boxes to the picture."""
    return np.clip(boxes, 0, np.array([width, height, width, height], dtype=boxes.dtype))


def unit_length(vectors: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """Scale (..., D) vectors to length 1; a zero vector stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))  # With no array of squares.
    return np.divide(vectors, np.maximum(lengths, 1e-12)[..., None], out=out)
