"""The one row format: a sentence on a video, and a model's answer to it.

Times are seconds from the first frame shown, frames count from 0, intervals are half-open, and
boxes are x1, y1, x2, y2 in pixels of the upright, full-size picture.
"""

from dataclasses import dataclass, field

import numpy as np

Span = tuple[float, float]
#: A picture's width and height.
Size = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Tube:
    """One box for every frame from ``start_frame`` on; ``boxes`` is (frames, 4)."""

    start_frame: int
    boxes: np.ndarray

    @property
    def end_frame(self) -> int:
        return self.start_frame + len(self.boxes)

    def rescaled(self, old: Size, new: Size) -> "Tube":
        """The same boxes on a resized picture."""
        return Tube(self.start_frame, self.boxes * np.tile(np.divide(new, old), 2))


@dataclass(frozen=True, eq=False)
class Row:
    """A sentence on a video, with whatever labels the annotation file gave.

    Attributes:
        qid: As it was typed. Compare ids through ``str``, so that 7 and "7" are the same.
        segment: The part of the video to search.
        kind: "declarative" or "interrogative".
        saliency_scores: For each of ``relevant_clip_ids``, one rating from each annotator.
        size: Of the picture that ``tube`` is in, if the file states one: the video's own where
            that is at hand.
    """

    qid: int | str
    query: str
    vid: str
    duration: float | None = None
    segment: Span | None = None
    kind: str | None = None
    windows: tuple[Span, ...] = ()
    tube: Tube | None = None
    relevant_clip_ids: tuple[int, ...] = ()
    saliency_scores: tuple[tuple[float, ...], ...] = ()
    size: Size | None = None


@dataclass(frozen=True, eq=False)
class Prediction:
    """A model's answer to one row, in whole-video times and frames.

    Attributes:
        windows: (N, 3) start, end and score, best first.
        saliency_scores: (clips,), from models that rate clips.
        seeks_tube: Set by a model that looks for tubes, so that finding none scores 0 instead of
            passing for a moment model's answer.
        size: Of the picture that ``tube`` is in, if a predictions file states it.
    """

    qid: int | str
    windows: np.ndarray = field(default_factory=lambda: np.zeros((0, 3)))
    saliency_scores: np.ndarray | None = None
    tube: Tube | None = None
    seeks_tube: bool = False
    size: Size | None = None
