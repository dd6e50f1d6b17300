"""Taps that feed one pass over a video to a detector and a clip encoder."""

from collections.abc import Sequence

import numpy as np

from mmground.extractors.detectors.base import Detector, Vocabulary
from mmground.extractors.encoders.base import ClipEncoder
from mmground.io.cache import Arrays
from mmground.io.video import Frame
from mmground.structures.detections import Detections
from mmground.structures.timeline import SAME_TIME


class TimelineTap:
    """Gives ``edges``, as in a Timeline."""

    def __init__(self) -> None:
        self.starts: list[float] = []
        self.end = 0.0

    def push(self, frame: Frame) -> None:
        self.starts.append(frame.time)
        self.end = frame.end_time

    def finish(self) -> Arrays:
        return {"edges": np.array([*self.starts, self.end])}


class DetectorTap:
    """Gives the columns of Detections, and the ``frames`` and ``vocabularies`` of each box."""

    def __init__(self, detector: Detector, vocabularies: Sequence[Vocabulary]) -> None:
        self.detector = detector
        self.vocabularies = vocabularies
        self.waiting: list[Frame] = []
        self.found: list[tuple[int, int, Detections]] = []

    def push(self, frame: Frame) -> None:
        if frame.index % self.detector.frame_step == 0:
            self.waiting.append(frame)
        if len(self.waiting) == self.detector.batch_size:
            self._detect()

    def _detect(self) -> None:
        for vocabulary, by_frame in enumerate(
            self.detector.detect(self.waiting, self.vocabularies)
        ):
            for frame, detections in zip(self.waiting, by_frame, strict=True):
                self.found.append((vocabulary, frame.index, detections))
        self.waiting = []

    def finish(self) -> Arrays:
        if self.waiting:
            self._detect()
        vocabularies, frames, parts = zip(*self.found, strict=True)
        counts = [len(part) for part in parts]
        return vars(Detections.concatenate(parts)) | {
            "frames": np.repeat(frames, counts),
            "vocabularies": np.repeat(vocabularies, counts),
        }


class ClipTap:
    """Gives ``features``, (clips, D). A short last clip is filled with the last frame."""

    def __init__(self, encoder: ClipEncoder) -> None:
        self.encoder = encoder
        self.taken = 0
        self.pictures: list[np.ndarray] = []
        self.features: list[np.ndarray] = []

    def push(self, frame: Frame) -> None:
        self.last = frame
        spacing = self.encoder.clip_seconds / self.encoder.frames_per_clip
        picture = None
        while (self.taken + 0.5) * spacing < frame.end_time - SAME_TIME:
            picture = self.encoder.picture(frame) if picture is None else picture
            self._take(picture)

    def _take(self, picture: np.ndarray) -> None:
        self.pictures.append(picture)
        self.taken += 1
        if len(self.pictures) == self.encoder.batch_size * self.encoder.frames_per_clip:
            self._encode()

    def _encode(self) -> None:
        pictures = np.stack(self.pictures)
        clips = pictures.reshape(-1, self.encoder.frames_per_clip, *pictures.shape[1:])
        self.features.append(self.encoder.encode_clips(clips))
        self.pictures = []

    def finish(self) -> Arrays:
        clips = max(1, np.ceil((self.last.end_time - SAME_TIME) / self.encoder.clip_seconds))
        picture = self.encoder.picture(self.last)
        while self.taken < clips * self.encoder.frames_per_clip:
            self._take(picture)
        if self.pictures:
            self._encode()
        return {"features": np.concatenate(self.features)}
