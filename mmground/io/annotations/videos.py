"""What annotation files leave out and the videos beside them can tell.

PyAV loads only when a video has to be opened, and each answer is cached, so that reading the same
file again opens none.
"""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from mmground.errors import VideoError
from mmground.io.cache import CacheEntry
from mmground.io.locate import VideoFinder
from mmground.structures.rows import Size


class Picture(NamedTuple):
    """Upright sizes. They differ where pixels are not square, which most tools ignore."""

    shown: Size
    stored: Size


class NearbyVideos:
    """Every answer is None for a video that is missing or unreadable."""

    def __init__(self, folder: Path) -> None:
        self.finder = VideoFinder(folder)
        self._known: dict[tuple[str, Callable], Any] = {}

    def frame_rate(self, vid: str) -> float | None:
        return (self._measure(vid, _rate_and_sizes) or [None])[0]

    def picture(self, vid: str) -> Picture | None:
        numbers = self._measure(vid, _rate_and_sizes)
        return numbers and Picture(tuple(numbers[1:3]), tuple(numbers[3:]))

    def duration(self, vid: str, unless_claimed: Callable[[float], bool]) -> float | None:
        """The true duration; None if the header's claim, which is cheaper, satisfies the caller."""
        claimed = self._measure(vid, _claimed_duration)
        if claimed is None or unless_claimed(claimed):
            return None
        return self._measure(vid, _true_duration)

    def _measure(self, vid: str, measure: Callable[[Path], Any]) -> Any:
        if (vid, measure) not in self._known:
            self._known[vid, measure] = None
            with suppress(VideoError):
                self._known[vid, measure] = _cached(self.finder.find(vid), measure)
        return self._known[vid, measure]


def _cached(path: Path, measure: Callable[[Path], Any]) -> Any:
    stat = path.stat()
    return _of_version(path, measure, (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))


@lru_cache(maxsize=2**14)
def _of_version(path: Path, measure: Callable[[Path], Any], version: tuple[int, ...]) -> Any:
    entry = CacheEntry("headers", measure.__name__, str(path.resolve()), *version)
    if entry.exists():
        return entry.read()["value"].tolist()
    value = measure(path)
    with suppress(OSError):  # Scoring must not need a cache that can be written.
        entry.write({"value": value})
    return value


def _rate_and_sizes(path: Path) -> list[float]:
    """Frames a second, and then the sizes of a Picture."""
    from mmground.io import pictures, video, video_file

    frame, rate = video.first_frame(path), float(pictures.FPS)
    if not pictures.holds_pictures(path):
        with video_file.open_video(path) as container:
            stream = video_file.picture_stream(path, container)
            rate = float(stream.average_rate or stream.guessed_rate or video_file.DEFAULT_FPS)
    stored = frame.decoded.width, frame.decoded.height
    return [rate, frame.width, frame.height, *stored[:: -1 if frame.quarter_turns % 2 else 1]]


def _claimed_duration(path: Path) -> float:
    from mmground.io.video import probe

    return probe(path).duration


def _true_duration(path: Path) -> float:
    from mmground.io.video import read_frames

    for start in (max(_claimed_duration(path) - 1, 0), 0):  # The claim may be too long.
        if last := deque(read_frames(path, start), maxlen=1):
            return last[0].end_time
    raise VideoError(f"{path}: the video has no frames.")
