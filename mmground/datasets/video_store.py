"""The features of the videos that a list of rows names."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache
from filelock import Timeout
from mmengine.dist import get_dist_info

from mmground.errors import VideoError
from mmground.extractors.detectors.base import Vocabulary
from mmground.extractors.front_end import FrontEnd
from mmground.extractors.video_cache import CachedVideo
from mmground.extractors.watching import reading_step
from mmground.io.locate import VideoFinder
from mmground.io.video import probe
from mmground.structures.geometry import unit_length
from mmground.structures.rows import Row
from mmground.structures.timeline import Timeline
from mmground.structures.tubelets import Tubelet

#: Features stay in memory up to this many bytes; the rest are read from the cache each time.
MEMORY_BUDGET = 4 * 2**30
# Reading, inflating and scaling features overlap in threads; more would queue for Python's lock.
_READING_THREADS = min(os.cpu_count() or 1, 4)


class Clips(NamedTuple):
    """A whole video's (clips, D) unit-length features, and their length and span in seconds."""

    features: np.ndarray
    clip_seconds: float
    duration: float


def _bytes(value: np.ndarray | Timeline | list[Tubelet]) -> int:
    if isinstance(value, list):
        return sum(tubelet.detections.features.nbytes + 1024 for tubelet in value)
    return value.edges.nbytes if isinstance(value, Timeline) else value.nbytes


class VideoStore:
    """Finds, prepares and serves videos by ``vid``. ``failures`` says why any cannot be used."""

    def __init__(self, rows: Sequence[Row], front_end: FrontEnd, folder: Path) -> None:
        self.front_end = front_end
        self.failures: dict[str, str] = {}
        self.paths: dict[str, Path] = {}
        self._prompts: dict[str, dict[Vocabulary, None]] = defaultdict(dict)
        self._videos: dict[str, CachedVideo] = {}
        self._memory: LRUCache = LRUCache(MEMORY_BUDGET, getsizeof=_bytes)
        for row in rows:
            self._prompts[row.vid][front_end.prompt(row.query)] = None
        if front_end.reads_videos:
            finder = VideoFinder(folder)
            self._for_each(
                list(self._prompts), lambda vid: self.paths.update({vid: finder.find(vid)})
            )

    def _attempt(self, action: Callable[[str], Any], vid: str) -> Any:
        """The action's result; None if the video fails now, or has before."""
        if vid not in self.failures:
            try:
                return action(vid)
            except VideoError as error:
                self.failures[vid] = str(error)
        return None

    def _for_each(self, vids: Sequence[str], action: Callable[[str], object]) -> None:
        for vid in vids:
            self._attempt(action, vid)

    def find_unprepared(self) -> dict[str, float]:
        """Open every video or feature file. Returns the seconds of each that the cache lacks."""
        lengths: dict[str, float] = {}

        def look_up(vid: str) -> None:
            if not os.access(self.paths[vid], os.R_OK):
                raise VideoError(f"{self.paths[vid]}: you may not read it. Change its permissions.")
            video = CachedVideo(self.paths[vid], self.front_end, list(self._prompts[vid]))
            self._videos[vid] = video
            if not video.is_ready():
                lengths[vid] = probe(video.path).duration

        if self.front_end.reads_stored_clips:
            self._read_stored_clips()
        self._for_each(list(self.paths), look_up)
        return lengths

    def _read_stored_clips(self) -> None:
        vids, read = list(self._prompts), partial(self._attempt, self._read_clips)
        with ThreadPoolExecutor(_READING_THREADS) as pool:
            for vid, found in zip(vids, pool.map(read, vids), strict=True):
                if found is not None:
                    self._keep(("clips", vid), found)

    def prepare(self) -> None:
        """Extract whatever the cache lacks.

        Each rank starts on its own part of the list and passes over videos that another process
        holds. So ranks, and unrelated runs, share the work without talking to each other.
        """
        lengths = self.find_unprepared()
        rank, world_size = get_dist_info()
        vids = np.roll(np.array(list(lengths), object), -rank * len(lengths) // world_size).tolist()
        title = self.paths[vids[0]].name if len(vids) == 1 else f"{len(vids)} videos"
        with reading_step(f"Reading {title}", sum(lengths.values())) as advance:

            def extract(vid: str, wait: bool) -> None:
                def count(seconds: float) -> None:
                    lengths[vid] -= seconds
                    advance(seconds)

                with suppress(Timeout):
                    self._videos[vid].extract(count, wait)
                    advance(max(lengths.pop(vid), 0))  # What another process has read.

            self._for_each(vids, lambda vid: extract(vid, wait=False))
            self._for_each(list(lengths), lambda vid: extract(vid, wait=True))

    def _remember(self, key: tuple, read: Callable[[], Any]) -> Any:
        return self._memory[key] if key in self._memory else self._keep(key, read())

    def _keep(self, key: tuple, value: Any) -> Any:
        if _bytes(value) <= self._memory.maxsize:
            self._memory[key] = value
        return value

    def _read_clips(self, vid: str) -> np.ndarray:
        if self.front_end.stored_clips and self.front_end.reads_stored_clips:
            return self.front_end.stored_clips.load(vid)
        return unit_length(self._videos[vid].clips())

    def clips(self, row: Row) -> Clips:
        source = self.front_end.clip_source or self.front_end.require("clips")
        features = self._remember(("clips", row.vid), lambda: self._read_clips(row.vid))
        clip_seconds = float(source.clip_seconds)
        duration = self.timeline(row).duration if self.front_end.reads_videos else row.duration
        return Clips(features, clip_seconds, float(duration or len(features) * clip_seconds))

    def timeline(self, row: Row) -> Timeline:
        if not self.front_end.reads_videos:
            self.front_end.require("detector")
        return self._remember(("timeline", row.vid), self._videos[row.vid].timeline)

    def tubelets(self, row: Row) -> list[Tubelet]:
        """The whole video's candidates for this row."""
        self.front_end.require("detector")
        prompt, video = self.front_end.prompt(row.query), self._videos[row.vid]
        return self._remember(("tubelets", row.vid, prompt), lambda: video.tubelets(prompt))
