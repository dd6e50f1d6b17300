"""What annotation files leave out and the videos beside them can tell.

PyAV loads only when a video has to be opened, and each answer is cached, so that reading the same
file again opens none.
"""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mmground.errors import VideoError
from mmground.io.cache import CacheEntry
from mmground.io.locate import VideoFinder


class NearbyVideos:
    """Every answer is None for a video that is missing or unreadable."""

    def __init__(self, folder: Path) -> None:
        self.finder = VideoFinder(folder)
        self._known: dict[tuple[str, Callable], float | None] = {}

    def frame_rate(self, vid: str) -> float | None:
        return self._measure(vid, _frame_rate)

    def duration(self, vid: str, unless_claimed: Callable[[float], bool]) -> float | None:
        """The true duration; None if the header's claim, which is cheaper, satisfies the caller."""
        claimed = self._measure(vid, _claimed_duration)
        if claimed is None or unless_claimed(claimed):
            return None
        return self._measure(vid, _true_duration)

    def _measure(self, vid: str, measure: Callable[[Path], float]) -> float | None:
        if (vid, measure) not in self._known:
            self._known[vid, measure] = None
            with suppress(VideoError):
                self._known[vid, measure] = _cached(self.finder.find(vid), measure)
        return self._known[vid, measure]


def _cached(path: Path, measure: Callable[[Path], float]) -> float:
    stat = path.stat()
    identity = str(path.resolve()), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
    entry = CacheEntry("headers", measure.__name__, *identity)
    if entry.exists():
        return float(entry.read()["value"])
    value = measure(path)
    with suppress(OSError):  # Scoring must not need a cache that can be written.
        entry.write({"value": value})
    return value


def _frame_rate(path: Path) -> float:
    from mmground.io import pictures, video_file

    if pictures.holds_pictures(path):
        return pictures.FPS
    with video_file.open_video(path) as container:
        stream = video_file.picture_stream(path, container)
        return float(stream.average_rate or stream.guessed_rate or video_file.DEFAULT_FPS)


def _claimed_duration(path: Path) -> float:
    from mmground.io.video import probe

    return probe(path).duration


def _true_duration(path: Path) -> float:
    from mmground.io.video import read_frames

    for start in (max(_claimed_duration(path) - 1, 0), 0):  # The claim may be too long.
        if last := deque(read_frames(path, start), maxlen=1):
            return last[0].end_time
    raise VideoError(f"{path}: the video has no frames.")
