"""Finding hard cuts between shots."""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

THUMBNAIL_SIZE = (64, 48)
# Levels of 255 that noise and compression do not reach.
_NOISE = 12
# A cut changes this much more of the picture than the frames within ``_NEIGHBOURS`` of it do.
_MARGIN = 0.22
_NEIGHBOURS = 4


class _Thumbnail(NamedTuple):
    """With each pixel's range over its neighbours, so that a small movement changes nothing."""

    pixels: np.ndarray
    low: np.ndarray
    high: np.ndarray


def _only_relit(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether edges stay in place and keep their direction, as under a lamp or a new exposure."""
    before, after = (np.array(np.gradient(picture.mean(axis=2))) for picture in (first, second))
    edges = np.maximum(abs(before), abs(after)) > _NOISE / 2
    return bool(edges.any() and np.mean((before * after)[edges] > 0) > 0.9)


def _change(first: _Thumbnail, second: _Thumbnail) -> float:
    """The share of the picture that a small movement cannot explain."""
    excess = cv2.max(
        cv2.max(cv2.subtract(first.pixels, second.high), cv2.subtract(second.low, first.pixels)),
        cv2.max(cv2.subtract(second.pixels, first.high), cv2.subtract(first.low, second.pixels)),
    )
    share = 1 - float(cv2.inRange(excess, (0,) * 3, (_NOISE,) * 3).mean()) / 255
    return 0.0 if share > _MARGIN and _only_relit(first.pixels, second.pixels) else share


class CutFinder:
    """A cut changes much of the picture, for good, and far more than the frames around it do."""

    def __init__(self) -> None:
        self._recent: deque[_Thumbnail] = deque(maxlen=2)
        self._changes: list[float] = []

    def push(self, pixels: np.ndarray) -> None:
        """Take the next frame as RGB uint8 of ``THUMBNAIL_SIZE``."""
        thumbnail = _Thumbnail(pixels, cv2.erode(pixels, None), cv2.dilate(pixels, None))
        change = _change(self._recent[-1], thumbnail) if self._recent else 0.0
        if len(self._recent) == 2 and max(change, self._changes[-1]) > _MARGIN:
            # After a flash or one damaged frame, the picture is what it was two frames ago.
            lasting = _change(self._recent[0], thumbnail)
            change, self._changes[-1] = min(change, lasting), min(self._changes[-1], lasting)
        self._changes.append(change)
        self._recent.append(thumbnail)

    def cuts(self) -> np.ndarray:
        """(C,) int64 indices of the frames that start a new shot."""
        if not self._changes:
            return np.empty(0, np.int64)
        changes = np.array(self._changes)
        windows = sliding_window_view(np.pad(changes, _NEIGHBOURS), 2 * _NEIGHBOURS + 1)
        # The second largest, as the largest may be the other end of a very short shot.
        usual = np.sort(np.delete(windows, _NEIGHBOURS, axis=1))[:, -2]
        return np.flatnonzero(changes > 1.5 * usual + _MARGIN).astype(np.int64)
