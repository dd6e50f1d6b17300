"""Streaming video reading. Times and pictures are those that a player shows."""

import math
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import av

from mmground.errors import VideoError
from mmground.io import pictures
from mmground.io.frame import Frame
from mmground.io.layouts import layout_fault
from mmground.io.video_decoder import decode, decode_from
from mmground.io.video_file import broken, open_video, picture_stream

__all__ = ["Frame", "VideoHeader", "first_frame", "probe", "read_frames"]


class VideoHeader(NamedTuple):
    """``width`` and ``height`` are the frames'. ``duration`` is the file's own claim, in seconds:
    it may be wrong, and is 0 when the file makes none."""

    width: int
    height: int
    duration: float


def read_frames(
    path: str | Path, start: float = 0.0, stop: float | None = None, rough: bool = False
) -> Generator[Frame, None, None]:
    """The frames of a video file, a folder of frames or a picture, in the order shown.

    Args:
        start, stop: Seconds. Only the frames on screen at some moment of [start, stop) come, with
            the index and times that they have in a whole read.
        rough: Skip the smoothing of the pictures, which is quicker and finds the same damage.

    Raises:
        VideoError: A cut-off file raises before the first frame, other damage when it is reached.
    """
    path, stop = Path(path), math.inf if stop is None else stop
    with _file_errors(path):
        if path.is_dir():
            frames = pictures.read_folder(path, start)
        elif pictures.holds_pictures(path):
            frames = pictures.read_picture(path)
        else:
            with open_video(path) as container:
                fault = layout_fault(path, container.format.name)
            if fault:
                raise broken(path, fault)
            frames = decode_from(path, start, rough)
        for frame in frames:
            if max(frame.time, start) < min(frame.end_time, stop):
                yield frame
            if frame.end_time >= stop:
                return


def first_frame(path: Path) -> Frame:
    """Reads no further, so damage further in goes unseen."""
    with _file_errors(path):
        return next(read_frames(path) if pictures.holds_pictures(path) else decode(path))


def probe(path: str | Path) -> VideoHeader:
    """Decodes only the first frame."""
    path = Path(path)
    first = first_frame(path)
    with _file_errors(path):
        if pictures.holds_pictures(path):
            count = len(pictures.list_pictures(path)) if path.is_dir() else 1
            return VideoHeader(first.width, first.height, count * first.end_time)
        with open_video(path) as container:
            stream = picture_stream(path, container)
            if stream.duration and stream.time_base:
                duration = float(stream.duration * stream.time_base)
            else:
                duration = (container.duration or 0) / av.time_base
    return VideoHeader(first.width, first.height, max(duration, 0.0))


@contextmanager
def _file_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise VideoError(f"{path}: cannot be read: {error.strerror}.") from error
