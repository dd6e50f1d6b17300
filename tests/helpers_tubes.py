"""Made-up detections and tubelets."""

import numpy as np

from mmground.structures.detections import Detections
from mmground.structures.tubelets import Tubelet


def detections(lefts, score=0.9, labels=None, features=None):
    lefts = np.array(list(lefts), np.float32)
    return Detections(
        lefts[:, None] * np.float32([1, 0, 1, 0]) + np.float32([0, 0, 10, 10]),
        np.full(len(lefts), score, np.float32),
        np.array([-1] * len(lefts) if labels is None else labels),
        np.ones((len(lefts), 2), np.float32) if features is None else np.float32(features),
    )


def tubelet(frames, lefts=None, span=None, **columns):
    frames = np.array(list(frames))
    found = detections([0] * len(frames) if lefts is None else lefts, **columns)
    return Tubelet(frames, found, *(span or (frames[0], frames[-1] + 1)))
