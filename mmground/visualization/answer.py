"""What every picture shows: a prediction, and the truth if there is one."""

import math
from collections import deque
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mmground.io.video import Frame, probe, read_frames
from mmground.structures.rows import Prediction, Row, Span, Tube

# Orange and sky blue stay apart for colour-blind viewers.
FOUND = (255, 150, 20)
TRUTH = (70, 200, 255)
SHADOW = (0, 0, 0)


class Stroke(NamedTuple):
    """A line centred on a box's edges, ``reach`` pixels to each side. ``dash`` 0 is unbroken."""

    colour: tuple[int, int, int]
    reach: int
    dash: int = 0


@dataclass(frozen=True)
class Answer:
    """``found`` is best first, with one of ``scores`` each unless it is only a tube's span."""

    sentence: str
    duration: float
    found: list[Span]
    scores: list[float]
    found_tube: Tube | None
    true: list[Span]
    true_tube: Tube | None

    @classmethod
    def of(
        cls, source: Path | float, sentence: str, prediction: Prediction, truth: Row | None
    ) -> "Answer":
        """``source`` is the video, or its length in seconds when there is no file."""
        windows = prediction.windows[np.isfinite(prediction.windows).all(axis=1)].tolist()
        found = [(start, end) for start, end, _ in windows]
        true, true_tube = (list(truth.windows), truth.tube) if truth else ([], None)
        if isinstance(source, Path):
            found = found or _tube_span(source, prediction.tube)
            true = true or _tube_span(source, true_tube)
        duration = video_length(source) if isinstance(source, Path) else source
        scores = [score for _, _, score in windows]
        return cls(sentence, duration, found, scores, prediction.tube, true, true_tube)

    def draw(self, frame: Frame, picture: np.ndarray) -> None:
        """Draw the frame's boxes into ``picture``, a copy of it at any size.

        An answer with no tube has the whole picture for its box, during its best moment.
        """
        height, width = picture.shape[:2]
        scale = np.array([width / frame.width, height / frame.height] * 2)
        reach = math.ceil(max(width, height) / 320)
        found, true = _box(self.found_tube, frame), _box(self.true_tube, frame)
        if self.found_tube is None and self.found:
            start, end = self.found[0]
            if start <= (frame.time + frame.end_time) / 2 < end:
                found = np.array([0, 0, frame.width, frame.height])
        strokes = [
            (found, Stroke(SHADOW, reach + 1)),
            (true, Stroke(SHADOW, reach + 1)),
            (found, Stroke(FOUND, reach)),
            # On top and dashed, so that both show where they agree.
            (true, Stroke(TRUTH, reach, dash=4 + 3 * reach)),
        ]
        for box, stroke in strokes:
            if box is not None:
                _outline(picture, box * scale, stroke)


def video_length(video: Path) -> float:
    """When the last frame ends. The header's claim only says where to start looking."""
    near_the_end = read_frames(video, max(probe(video).duration - 0.5, 0))
    return (deque(near_the_end, 1) or deque(read_frames(video), 1))[0].end_time


def _tube_span(video: Path, tube: Tube | None) -> list[Span]:
    if tube is None:
        return []
    span = None
    for frame in read_frames(video):
        if frame.index >= tube.end_frame:
            break
        if frame.index >= tube.start_frame:
            span = (span[0] if span else frame.time), frame.end_time
    return [span] if span else []


def _box(tube: Tube | None, frame: Frame) -> np.ndarray | None:
    if tube is None or not tube.start_frame <= frame.index < tube.end_frame:
        return None
    box = tube.boxes[frame.index - tube.start_frame]
    return box if np.isfinite(box).all() else None


def _outline(picture: np.ndarray, box: np.ndarray, stroke: Stroke) -> None:
    height, width = picture.shape[:2]
    x1, y1, x2, y2 = np.clip(box, 0, [width, height] * 2).round().astype(int).tolist()
    if x1 >= width or y1 >= height or x2 <= 0 or y2 <= 0:
        return
    colour, reach, dash = stroke
    sides = (picture, (y1, y2), x1, x2), (picture.swapaxes(0, 1), (x1, x2), y1, y2)
    for view, edges, first, last in sides:
        # An odd number of pieces puts a dash in each corner.
        pieces = 2 * round((last - first) / (2 * dash)) + 1 if dash else 1
        ends = np.linspace(max(first - reach, 0), last + reach, pieces + 1).round().astype(int)
        for edge, (start, stop) in product(edges, ends.reshape(-1, 2)):
            view[max(edge - reach, 0) : edge + reach, start:stop] = colour
