"""How well one tube matches another, by HC-STVG's protocol."""

import numpy as np

from mmground.structures.geometry import box_iou
from mmground.structures.rows import Tube


def tube_iou(label: Tube, answer: Tube) -> tuple[float, float]:
    """vIoU and tIoU, from 0 to 1.

    Box IoU summed over the shared frames, and their number, each divided by the frames from the
    earlier start to the later end.
    """
    start = max(label.start_frame, answer.start_frame)
    end = min(label.end_frame, answer.end_frame)
    if start >= end:
        return 0.0, 0.0
    hull = max(label.end_frame, answer.end_frame) - min(label.start_frame, answer.start_frame)
    truth, found = (
        tube.boxes[start - tube.start_frame : end - tube.start_frame].astype(np.float64)
        for tube in (label, answer)
    )
    # A label clipped to the picture's edge has no area, and the same box is still right.
    overlaps = np.where((truth == found).all(axis=1), 1, box_iou(truth, found))
    return float(overlaps.sum() / hull), (end - start) / hull
