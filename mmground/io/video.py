"""Streaming video decoding. Times and pictures are those that a player shows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from mmground.errors import VideoError


@dataclass(eq=False)
class Frame:
    """A decoded frame. Its pixels are converted only when someone asks for them.

    Attributes:
        time, end_time: Seconds from the first frame shown, to this one and to the next.
        width, height: Of the upright picture with square pixels.
    """

    index: int
    time: float
    end_time: float
    width: int
    height: int
    decoded: av.VideoFrame
    quarter_turns: int = 0
    reformatter: VideoReformatter | None = None

    @classmethod
    def from_array(cls, image: np.ndarray, index: int = 0, fps: float = 25.0) -> "Frame":
        """Wrap an (H, W, 3) uint8 RGB picture."""
        decoded = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="rgb24")
        return cls(index, index / fps, (index + 1) / fps, decoded.width, decoded.height, decoded)

    @cached_property
    def image(self) -> np.ndarray:
        """The full-size picture, (height, width, 3) uint8 RGB. Do not write to it."""
        return self.resized(self.width, self.height)

    def resized(self, width: int, height: int, grey: bool = False) -> np.ndarray:
        """The picture scaled while it is converted: (height, width, 3), or 2-D if ``grey``."""
        if self.quarter_turns % 2:
            width, height = height, width
        converted = (self.reformatter or VideoReformatter()).reformat(
            self.decoded, width, height, "gray" if grey else "rgb24", interpolation="AREA"
        )
        return np.ascontiguousarray(np.rot90(converted.to_ndarray(), self.quarter_turns))


@contextmanager
def open_video(path: str | Path) -> Iterator[InputContainer]:
    with av.open(f"file:{Path(path).resolve()}", options={"protocol_whitelist": "file"}) as file:
        yield file


def read_frames(path: str | Path) -> Iterator[Frame]:
    """Every frame of a video, in the order shown."""
    try:
        with open_video(path) as container:
            stream = container.streams.video[0]
            step = 1 / float(stream.average_rate or 25)
            for index, decoded in enumerate(container.decode(stream)):
                time = index * step
                yield Frame(index, time, time + step, decoded.width, decoded.height, decoded)
    except av.FFmpegError as error:
        raise VideoError(f"{path}: {error.strerror}") from error
