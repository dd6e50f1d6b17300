"""From a model's scored candidates to detections."""

import numpy as np

from mmground.io.video import Frame
from mmground.structures.geometry import box_iou, clip_boxes


def pixel_boxes(relative: np.ndarray, frame: Frame) -> np.ndarray:
    """(N, 4) centre x, centre y, width, height from 0 to 1, to corners inside the picture."""
    centre, half = relative[:, :2], relative[:, 2:] / 2
    scale = np.array([frame.width, frame.height] * 2, np.float32)
    return clip_boxes(np.hstack([centre - half, centre + half]) * scale, frame.width, frame.height)


def best_distinct(boxes: np.ndarray, scores: np.ndarray, max_iou: float, limit: int) -> np.ndarray:
    """Non-maximum suppression: indices of at most ``limit`` boxes, best first."""
    waiting = np.argsort(-scores, kind="stable")
    if max_iou >= 1:
        return waiting[:limit]
    kept: list[int] = []
    while len(waiting) and len(kept) < limit:
        best, waiting = waiting[0], waiting[1:]
        kept.append(best)
        waiting = waiting[box_iou(boxes[waiting], boxes[best]) <= max_iou]
    return np.array(kept, np.int64)
