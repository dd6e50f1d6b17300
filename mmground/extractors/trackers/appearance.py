"""What the likeness of two features says about identity, whichever encoder made them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mmground.structures.detections import Detections
from mmground.structures.geometry import box_iou, unit_length

_MOST_FRAMES = 200
_FEWEST_PAIRS = 8
# In log odds. Looks can settle a doubtful match but cannot overrule a clear position.
_MOST_EVIDENCE = 3.0


def _log_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(N, M) log cosine distances. The log turns an encoder's scale into a mere offset."""
    cosines = unit_length(first.astype(np.float64)) @ unit_length(second.astype(np.float64)).T
    return np.log(np.maximum(1 - cosines, 1e-7))


@dataclass(frozen=True)
class Appearance:
    """A linear discriminant on log cosine distance. The default finds no evidence in anything."""

    boundary: float = 0.0
    slope: float = 0.0

    @classmethod
    def fit(cls, detections: Sequence[Detections]) -> "Appearance":
        """Learn from the video itself: a box in the place of the last frame's is mostly the
        same object, and a box elsewhere is mostly another."""
        steps = list(pairwise(part for part in detections if part.features.size))
        same: list[float] = []
        other: list[float] = []
        for before, after in steps[:: len(steps) // _MOST_FRAMES + 1]:
            overlap = box_iou(before.boxes[:, None], after.boxes)
            distances = _log_distances(before.features, after.features)
            stayed = (overlap > 0.4) & (overlap == overlap.max(axis=1, keepdims=True))
            same.extend(distances[stayed])
            other.extend(distances[(overlap < 0.1) & stayed.any(axis=1, keepdims=True)])
        if min(len(same), len(other)) < _FEWEST_PAIRS:
            return cls()
        near, far = float(np.mean(same)), float(np.mean(other))
        variance = float(np.var(same) + np.var(other)) / 2 + 1e-3
        return cls(boundary=(near + far) / 2, slope=max(far - near, 0) / variance)

    def evidence(self, first: np.ndarray, second: np.ndarray) -> np.ndarray | float:
        """(N, M) log odds that each pair of (N, D) and (M, D) features shows one object."""
        if not self.slope:
            return 0.0
        odds = self.slope * (self.boundary - _log_distances(first, second))
        return np.clip(odds, -_MOST_EVIDENCE, _MOST_EVIDENCE)
