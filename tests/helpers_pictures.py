"""Reading back what was drawn."""

import numpy as np

from mmground.structures.rows import Prediction, Tube

ORANGE, BLUE, WHITE = (255, 150, 20), (70, 200, 255), (245, 245, 245)


def coloured(picture, colour, tolerance=45):
    """A mask of the pixels near a colour; video coding moves them a little."""
    return np.abs(np.asarray(picture).astype(np.int16) - colour).max(axis=-1) <= tolerance


def extent(mask):
    """The half-open x1, y1, x2, y2 around a mask, or None if it is empty."""
    rows, columns = np.nonzero(mask)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1] if len(rows) else None


def grey(count, width=64, height=48):
    return [np.full((height, width, 3), 100, np.uint8)] * count


def found(start, end, start_frame=None, boxes=None):
    tube = None if boxes is None else Tube(start_frame, np.array(boxes, float))
    return Prediction(0, np.array([[start, end, 0.5]]), tube=tube)
