"""Joining the pieces of a track that an occlusion or a run of misses broke."""

import numpy as np

from mmground.structures.detections import Detections
from mmground.structures.geometry import unit_length
from mmground.structures.tubelets import Tubelet

# How far a hidden thing may get, in its own sizes: at once, and in each second.
_REACH = 1.0
_SPEED = 1.5
# The most that its size may change meanwhile.
_GROWTH = 2.0
# A track may linger on a stray box while its successor starts.
_OVERLAP_SECONDS = 0.5


def centres_and_sizes(boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(N, 2) centres, and the (N,) sides of squares with the boxes' areas."""
    sides = np.maximum(boxes[:, 2:] - boxes[:, :2], 1)
    return (boxes[:, :2] + boxes[:, 2:]) / 2, np.sqrt(sides.prod(axis=1))


def join_broken(tubelets: list[Tubelet], times: np.ndarray, max_gap: float) -> list[Tubelet]:
    """Join each tubelet of one shot to the one that carries it on, if there is one.

    Two that are seen together are different things. So a successor must start within reach, and
    be more like the tubelet than anything seen together with either of them is.

    Args:
        times: Of every frame, in seconds.
    """
    if len(tubelets) < 2:
        return tubelets
    first, last = (times[[t.frames[end] for t in tubelets]] for end in (0, -1))
    (arrival, new_size), (departure, size) = (
        centres_and_sizes(np.array([t.detections.boxes[end] for t in tubelets])) for end in (0, -1)
    )
    gap = first - last[:, None]
    together = (gap < -_OVERLAP_SECONDS) & (gap.T < -_OVERLAP_SECONDS)
    np.fill_diagonal(together, False)
    looks = unit_length(np.array([t.detections.features.mean(axis=0) for t in tubelets]))
    likeness = looks @ looks.T
    strangers = np.where(together, likeness, -1).max(axis=1)
    distance = np.linalg.norm(arrival - departure[:, None], axis=2) / size[:, None]
    possible = (
        (first > first[:, None])
        & (last > last[:, None])
        & (gap >= -_OVERLAP_SECONDS)
        & (gap <= max_gap)
        & (distance <= _REACH + _SPEED * abs(gap))
        & (abs(np.log(new_size / size[:, None])) <= np.log(_GROWTH))
        & (likeness > np.maximum(strangers, strangers[:, None]))
    )
    successors: dict[int, int] = {}
    taken: set[int] = set()
    for before, after in np.argwhere(possible)[np.argsort(-likeness[possible])].tolist():
        if before not in successors and after not in taken:
            successors[before] = after
            taken.add(after)
    joined = []
    for index, tubelet in enumerate(tubelets):
        if index not in taken:
            while index in successors:
                index = successors[index]
                tubelet = _continued(tubelet, tubelets[index])
            joined.append(tubelet)
    return joined


def _continued(before: Tubelet, after: Tubelet) -> Tubelet:
    kept = before.frames < after.frames[0]
    frames = np.concatenate([before.frames[kept], after.frames])
    detections = Detections.concatenate([before.detections[kept], after.detections])
    return Tubelet(frames, detections, before.start_frame, after.end_frame)
