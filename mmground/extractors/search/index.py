"""The cached index of a video, in chunks that are made only when a search reaches them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mmground.errors import UserError
from mmground.extractors.base import Extractor
from mmground.extractors.detectors.base import Vocabulary
from mmground.extractors.encoders.base import ImageEncoder
from mmground.extractors.search.finders import Finder
from mmground.extractors.trackers import CameraMotion
from mmground.extractors.trackers.cuts import THUMBNAIL_SIZE, CutFinder
from mmground.extractors.watching import reading_step
from mmground.io.cache import Arrays, CacheEntry, content_digest
from mmground.io.video import Frame, read_frames
from mmground.progress import Advance
from mmground.registry import EXTRACTORS
from mmground.structures.geometry import unit_length
from mmground.structures.timeline import SAME_TIME, Timeline

# Frames on each side of a chunk that show whether a change at its edge is a cut.
_CONTEXT_FRAMES = 6


class Look(NamedTuple):
    """What the index holds of one searched frame.

    Attributes:
        motion: (2, 3), the picture's motion from the searched frame before.
        crop_boxes, crop_features: (N, 4) and (N, D) of unit length; empty on most frames.
    """

    frame: int
    motion: np.ndarray
    sight: Arrays
    crop_boxes: np.ndarray
    crop_features: np.ndarray


class Footage(NamedTuple):
    """A run of chunks. ``shot_edges`` is its first frame, its cuts and the frame after its last."""

    looks: list[Look]
    shot_edges: np.ndarray
    size: tuple[int, int]


@EXTRACTORS.register_module()
@dataclass(kw_only=True)
class BoxIndex(Extractor):
    """For a few frames a second: the finder's sight, the camera's motion, and crops' features.

    Attributes:
        rate: Frames searched each second, whatever the video's own rate.
        crop_step: Every ``crop_step``-th searched frame has its things encoded by ``crops``.
        max_crops: In one frame.
    """

    finder: Finder
    camera: CameraMotion
    crops: ImageEncoder
    rate: float = 5
    crop_step: int = 3
    max_crops: int = 16
    chunk_seconds: float = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        if not min(self.rate, self.crop_step, self.max_crops, self.chunk_seconds) > 0:
            raise UserError("The index's rate, crop_step, max_crops and chunk_seconds must be > 0.")

    def chunks_of(self, times: np.ndarray) -> np.ndarray:
        return ((times + SAME_TIME) // self.chunk_seconds).astype(int)

    def footage(
        self, video: Path, timeline: Timeline, chunks: Sequence[int], nouns: Vocabulary
    ) -> Iterator[Footage]:
        """Each unbroken run of ``chunks``, which rise. What the cache lacks is indexed first."""
        key = content_digest(video), self.settings(), self.finder.depends_on(nouns)
        entries = {chunk: CacheEntry("index", *key, chunk) for chunk in chunks}
        missing = [chunk for chunk, entry in entries.items() if not entry.exists()]
        own = self.chunks_of(timeline.edges[:-1])
        seconds = np.diff(timeline.edges)[np.isin(own, missing)].sum()
        with reading_step(f"Finding boxes in {video.name}", float(seconds)) as advance:
            for run in _runs(missing):
                for chunk, arrays in self._index(video, timeline, run, nouns, advance):
                    entries[chunk].write(arrays)
        for run in _runs(chunks):
            parts = [entries[chunk].read() for chunk in run]
            start, stop = np.searchsorted(own, [run[0], run[-1] + 1])
            edges = np.unique(np.concatenate([[start, stop], *(part["cuts"] for part in parts)]))
            looks = [look for part in parts for look in _to_looks(part)]
            yield Footage(looks, edges.astype(int), tuple(parts[0]["size"].tolist()))

    def _index(
        self, video: Path, timeline: Timeline, run: list[int], nouns: Vocabulary, advance: Advance
    ) -> Iterator[tuple[int, Arrays]]:
        """One pass over a run of chunks. Each is given as soon as it is whole."""
        starts = timeline.edges[:-1]
        own, ticks = self.chunks_of(starts), np.floor((starts + SAME_TIME) * self.rate)
        searched = np.flatnonzero(np.diff(ticks, prepend=-1) + np.diff(own, prepend=-1))
        taps = {
            chunk: _ChunkTap(self, np.flatnonzero(own == chunk), searched, nouns) for chunk in run
        }
        span = timeline.span(taps[run[0]].reads.start, min(taps[run[-1]].reads.stop, len(starts)))
        for frame in read_frames(video, *span):
            for chunk, tap in list(taps.items()):
                if frame.index in tap.reads:
                    tap.push(frame)
                if frame.index + 1 == min(tap.reads.stop, len(starts)):
                    yield chunk, taps.pop(chunk).finish()
            if own[frame.index] in run:
                advance(frame.end_time - frame.time)


class _ChunkTap:
    """Takes the frames of ``reads``: the chunk's own, and those that give its edges context."""

    def __init__(
        self, index: BoxIndex, own: np.ndarray, searched: np.ndarray, nouns: Vocabulary
    ) -> None:
        self.index, self.nouns = index, nouns
        self.own = range(own[0], own[-1] + 1)
        first, stop = np.searchsorted(searched, [self.own.start, self.own.stop])
        self.searched = searched[first:stop]
        self.followed = searched[max(first - 1, 0) : stop]
        start = max(min(self.followed[0], self.own.start - _CONTEXT_FRAMES), 0)
        self.reads = range(start, self.own.stop + _CONTEXT_FRAMES)
        self.camera, self.cut_finder = index.camera.tap(frame_step=1), CutFinder()
        self.waiting: list[Frame] = []
        self.sights: list[Arrays] = []
        self.crops: list[Arrays] = []

    def push(self, frame: Frame) -> None:
        self.size = frame.width, frame.height
        self.cut_finder.push(frame.resized(*THUMBNAIL_SIZE))
        if frame.index in self.followed:
            self.camera.push(frame)
        if frame.index in self.searched:
            self.waiting.append(frame)
        if len(self.waiting) == self.index.finder.detector.batch_size:
            self._look()

    def _look(self) -> None:
        index = self.index
        for frame, sight in zip(
            self.waiting, index.finder.look(self.waiting, self.nouns), strict=True
        ):
            due = len(self.sights) % index.crop_step == 0
            boxes = index.finder.things(sight)[: index.max_crops] if due else np.zeros((0, 4))
            features = index.crops.encode_images([frame.crop(box) for box in boxes])
            self.sights.append(sight)
            self.crops.append(
                {"boxes": boxes, "features": unit_length(features).astype(np.float16)}
            )
        self.waiting = []

    def finish(self) -> Arrays:
        self._look()
        cuts = self.cut_finder.cuts() + self.reads.start
        return {
            "frames": self.searched,
            "motions": self.camera.finish()["motions"][-len(self.searched) :],
            "cuts": cuts[(cuts >= self.own.start) & (cuts < self.own.stop)],
            "size": np.array(self.size),
            **_join("sight.", self.sights),
            **_join("crop.", self.crops),
        }


def _join(prefix: str, by_frame: list[Arrays]) -> Arrays:
    columns = {name: [arrays[name] for arrays in by_frame] for name in by_frame[0]}
    counts = list(map(len, next(iter(columns.values()))))
    joined = {prefix + name: np.concatenate(parts) for name, parts in columns.items()}
    return joined | {f"counts.{prefix}": np.array(counts)}


def _split(prefix: str, chunk: Arrays) -> list[Arrays]:
    columns = {name.removeprefix(prefix): chunk[name] for name in chunk if name.startswith(prefix)}
    counts = chunk[f"counts.{prefix}"]
    runs = map(slice, counts.cumsum() - counts, counts.cumsum())
    return [{name: column[run] for name, column in columns.items()} for run in runs]


def _to_looks(chunk: Arrays) -> list[Look]:
    sights, crops = _split("sight.", chunk), _split("crop.", chunk)
    return [
        Look(int(frame), motion, sight, crop["boxes"], crop["features"].astype(np.float32))
        for frame, motion, sight, crop in zip(
            chunk["frames"], chunk["motions"], sights, crops, strict=True
        )
    ]


def _runs(chunks: Sequence[int]) -> list[list[int]]:
    numbered = groupby(enumerate(chunks), lambda pair: pair[1] - pair[0])
    return [[chunk for _, chunk in run] for _, run in numbered]
