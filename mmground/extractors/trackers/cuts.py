"""Finding hard cuts between shots."""

from collections import deque

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

THUMBNAIL_SIZE = (64, 48)
# Levels of 255 that noise and compression do not reach.
_NOISE = 12
# A cut changes this much more of the picture than the frames within ``_NEIGHBOURS`` of it do.
_MARGIN = 0.22
_NEIGHBOURS = 4
# Thumbnail pixels that the camera may jump between two frames.
_JOLT = 8


def _only_relit(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether edges stay in place and keep their direction, as under a lamp or a new exposure."""
    before, after = (np.array(np.gradient(picture.mean(axis=2))) for picture in (first, second))
    edges = np.maximum(abs(before), abs(after)) > _NOISE / 2
    return bool(edges.any() and np.mean((before * after)[edges] > 0) > 0.9)


def _aligned(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The middle of the first picture, and the part of the second that is most like it."""
    middle = first[_JOLT:-_JOLT, _JOLT:-_JOLT]
    _, _, (x, y), _ = cv2.minMaxLoc(cv2.matchTemplate(second, middle, cv2.TM_SQDIFF))
    return middle, second[y : y + middle.shape[0], x : x + middle.shape[1]]


def _moved_share(first: np.ndarray, second: np.ndarray) -> float:
    """The share of pixels that lie outside the range of their neighbours in the other picture."""
    excess = np.zeros_like(first)
    for one, other in ((first, second), (second, first)):
        excess = cv2.max(excess, cv2.subtract(one, cv2.dilate(other, None)))
        excess = cv2.max(excess, cv2.subtract(cv2.erode(other, None), one))
    return 1 - float(cv2.inRange(excess, (0,) * 3, (_NOISE,) * 3).mean()) / 255


def _change(first: np.ndarray, second: np.ndarray) -> float:
    """The share of the picture that neither movement, nor light, nor a jolt explains."""
    share = _moved_share(first, second)
    if share <= _MARGIN:
        return share
    return 0.0 if _only_relit(first, second) else min(share, _moved_share(*_aligned(first, second)))


class CutFinder:
    """A cut changes much of the picture, for good, and far more than the frames around it do."""

    def __init__(self) -> None:
        self._recent: deque[np.ndarray] = deque(maxlen=2)
        self._changes: list[float] = []

    def push(self, thumbnail: np.ndarray) -> None:
        """Take the next frame as RGB uint8 of ``THUMBNAIL_SIZE``."""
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
