"""A tubelet: the boxes of one tracked candidate."""

from dataclasses import dataclass, replace

import numpy as np

from mmground.structures.detections import Detections
from mmground.structures.geometry import span_iou
from mmground.structures.rows import Tube


@dataclass(frozen=True, eq=False)
class Tubelet:
    """``detections[i]`` was seen on ``frames[i]``, which rise.

    The candidate is taken to be there from ``start_frame`` up to ``end_frame``.
    """

    frames: np.ndarray
    detections: Detections
    start_frame: int
    end_frame: int

    def cut(self, start_frame: int, end_frame: int) -> "Tubelet | None":
        """The part inside a half-open run of frames, or None if there is none."""
        start, end = max(start_frame, self.start_frame), min(end_frame, self.end_frame)
        return replace(self, start_frame=start, end_frame=end) if start < end else None

    def seen(self) -> slice:
        """Which detections lie in the tubelet's frames; the nearest one if none does."""
        first, stop = np.searchsorted(self.frames, [self.start_frame, self.end_frame])
        if first == stop:
            first = np.abs(self.frames - (self.start_frame + self.end_frame - 1) / 2).argmin()
            stop = first + 1
        return slice(int(first), int(stop))

    def confidence(self) -> float:
        return float(self.detections.scores[self.seen()].mean())

    def sample_features(self, count: int) -> np.ndarray:
        """(count, D) features of evenly spaced detections; a short tubelet repeats them."""
        features = self.detections.features[self.seen()]
        return features[(2 * np.arange(count) + 1) * len(features) // (2 * count)]

    @property
    def dominant_label(self) -> tuple[int, float]:
        """The most frequent soft label, and the share of the detections that carry it."""
        labels, counts = np.unique(self.detections.labels, return_counts=True)
        return int(labels[counts.argmax()]), float(counts.max() / counts.sum())

    def to_tube(self) -> Tube:
        """A box for every frame, interpolated between detections and held at the ends."""
        every_frame = np.arange(self.start_frame, self.end_frame)
        corners = [np.interp(every_frame, self.frames, side) for side in self.detections.boxes.T]
        return Tube(self.start_frame, np.stack(corners, axis=1))


def cut_tubelets(tubelets: list[Tubelet], frames: tuple[int, int]) -> list[Tubelet]:
    """The parts of the tubelets that overlap a half-open run of frames."""
    return [part for tubelet in tubelets if (part := tubelet.cut(*frames))]


def within(tubelets: list[Tubelet], frames: tuple[int, int]) -> list[Tubelet]:
    """The candidates for a run of frames: those that overlap it, cut to it, or else all."""
    return cut_tubelets(tubelets, frames) or tubelets


def congestion(tubelets: list[Tubelet]) -> float:
    """The mean temporal IoU over all pairs of tubelets. One tubelet counts as 1."""
    if len(tubelets) < 2:
        return 1.0
    spans = np.array([(tubelet.start_frame, tubelet.end_frame) for tubelet in tubelets])
    return float(span_iou(spans[:, None], spans)[np.triu_indices(len(spans), k=1)].mean())


def group_tracks(
    detections: Detections,
    frames: np.ndarray,
    track_ids: np.ndarray,
    shot_edges: np.ndarray,
    frame_step: int,
) -> list[Tubelet]:
    """Gather tracked boxes into tubelets.

    A tubelet reaches half a step past its first and last box, since it may have been there on
    the frames that were not searched, and to the edge of its shot if no searched frame is left.

    Args:
        frames, track_ids: (N,), for each detection in frame order. Id -1 is no track.
        shot_edges: The first frame of each shot, and then the number of frames.
    """
    order = np.argsort(track_ids, kind="stable")
    order = order[track_ids[order] >= 0]
    tracks = np.split(order, np.flatnonzero(np.diff(track_ids[order])) + 1) if len(order) else []
    tubelets = []
    for members in tracks:
        first, last = frames[members[0]], frames[members[-1]]
        shot = np.searchsorted(shot_edges, first, side="right") - 1
        shot_start, shot_end = shot_edges[shot : shot + 2]
        start = shot_start if first - frame_step < shot_start else first - frame_step // 2
        end = shot_end if last + frame_step >= shot_end else last + frame_step // 2 + 1
        tubelets.append(Tubelet(frames[members], detections[members], int(start), int(end)))
    return tubelets
