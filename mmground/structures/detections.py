"""The boxes that a detector finds in one frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Detections:
    """N boxes with what is known of each.

    Attributes:
        boxes: (N, 4) float32 x1, y1, x2, y2 in pixels.
        scores: (N,) float32 confidence from 0 to 1.
        labels: (N,) int64 soft label, an index into the detector's vocabulary; -1 for none.
        features: (N, D) float32.
    """

    boxes: np.ndarray
    scores: np.ndarray
    labels: np.ndarray
    features: np.ndarray

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, index: np.ndarray | slice) -> "Detections":
        return Detections(**{name: values[index] for name, values in vars(self).items()})

    @staticmethod
    def concatenate(parts: Sequence["Detections"]) -> "Detections":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return Detections(*map(np.concatenate, columns))
