"""Detections that the user brings, in MOTChallenge text files."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from mmground.errors import VideoError
from mmground.extractors.base import file_setting
from mmground.extractors.detectors.base import Detector, Vocabulary
from mmground.extractors.encoders.base import ImageEncoder
from mmground.io.mot import MotRows, read_mot
from mmground.io.video import Frame
from mmground.registry import EXTRACTORS
from mmground.structures.detections import Detections
from mmground.structures.geometry import clip_boxes


@EXTRACTORS.register_module()
@dataclass(kw_only=True)
class MotDetections(Detector):
    """A folder with a file of detections for each video. Use it through ``for_video``.

    Attributes:
        folder: Holds ``<video stem>.txt``, ``<stem>/det/det.txt`` or ``<stem>/det.txt``.
        encoder: Gives each box's crop its feature. Without one, features have width 0.
        threshold: Boxes that score less are left out.
    """

    folder: str
    encoder: ImageEncoder | None = None
    threshold: float = 0.0

    def missing(self) -> Iterator[str]:
        if not Path(self.folder).is_dir():
            yield f"{self.folder}: a folder with your detections for each video, as MOT text files"
        yield from super().missing()

    def for_video(self, video: Path) -> "MotFile":
        """The detector of this video's file. Its ``frame_step`` may be smaller than this one's."""
        names = [f"{video.stem}{end}" for end in (".txt", "/det/det.txt", "/det.txt")]
        path = next(filter(Path.is_file, (Path(self.folder, name) for name in names)), None)
        if path is None:
            raise VideoError(
                f"{video}: {self.folder} has no detections for it. Add one of {', '.join(names)}."
            )
        detector = MotFile(
            path=str(path),
            encoder=self.encoder,
            threshold=self.threshold,
            batch_size=self.batch_size,
        )
        detector.frame_step = _step_that_meets(detector.rows.frames, self.frame_step)
        return detector


def _step_that_meets(frames: np.ndarray, step: int) -> int:
    """``step``, or a divisor of it if its frames mostly fall between those that have boxes."""
    frames = np.unique(frames)
    met = np.count_nonzero(frames % step == 0)
    stretches_with_boxes = len(np.unique(frames // step))
    return step if 3 * met >= 2 * stretches_with_boxes else math.gcd(step, *frames.tolist())


@dataclass(kw_only=True)
class MotFile(Detector):
    """One video's detections. Column 8 is the soft label, if the vocabulary is that long."""

    path: str = file_setting("detections in MOT text format")
    encoder: ImageEncoder | None = None
    threshold: float = 0.0

    @cached_property
    def rows(self) -> MotRows:
        rows = read_mot(Path(self.path))
        return MotRows(*(column[rows.scores >= self.threshold] for column in rows))

    def detect(
        self, frames: Sequence[Frame], vocabularies: Sequence[Vocabulary]
    ) -> list[list[Detections]]:
        found = [self._boxes_of(frame) for frame in frames]
        if self.encoder is not None:
            crops = [
                frame.crop(box)
                for frame, part in zip(frames, found, strict=True)
                for box in part.boxes
            ]
            ends = np.cumsum([len(part) for part in found])
            features = np.split(self.encoder.encode_images(crops), ends[:-1])
            found = [replace(a, features=b) for a, b in zip(found, features, strict=True)]
        return [
            [replace(part, labels=np.where(part.labels < size, part.labels, -1)) for part in found]
            for size in map(len, vocabularies)
        ]

    def _boxes_of(self, frame: Frame) -> Detections:
        own = slice(*np.searchsorted(self.rows.frames, [frame.index, frame.index + 1]))
        boxes = clip_boxes(self.rows.boxes[own], frame.width, frame.height)
        labels = np.maximum(self.rows.classes[own] - 1, -1)
        no_features = np.empty((len(boxes), 0), np.float32)
        visible = np.flatnonzero((boxes[:, 2:] > boxes[:, :2]).all(axis=1))
        return Detections(boxes, self.rows.scores[own], labels, no_features)[visible]
