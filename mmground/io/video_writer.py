"""Streaming pictures into a video file that a browser plays."""

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from mmground.errors import UserError
from mmground.io.atomic import atomic_path
from mmground.io.sound import SAMPLE_RATE, read_sound

TICK = Fraction(1, 90_000)
LONE_PICTURE_SECONDS = 0.04
BT709 = 1  # FFmpeg's number for the matrix, the primaries and the transfer curve alike.


class Recipe(NamedTuple):
    container: str
    container_options: dict[str, str]
    video_codec: str
    video_options: dict[str, str]
    audio_codec: str


# Without B-frames packets leave in the order shown, so each can carry its own duration.
_H264 = {"preset": "veryfast", "crf": "20", "bf": "0"}
_VP9 = {"deadline": "realtime", "cpu-used": "8", "crf": "28", "b": "0", "lag-in-frames": "0"}
_INDEX_FIRST = {"movflags": "+faststart"}
RECIPES = {
    ".mp4": Recipe("mp4", _INDEX_FIRST, "libx264", _H264, "aac"),
    ".m4v": Recipe("mp4", _INDEX_FIRST, "libx264", _H264, "aac"),
    ".mov": Recipe("mov", _INDEX_FIRST, "libx264", _H264, "aac"),
    ".mkv": Recipe("matroska", {}, "libx264", _H264, "aac"),
    ".webm": Recipe("webm", {}, "libvpx-vp9", _VP9, "libopus"),
}


def recipe_for(path: str | Path) -> Recipe:
    """How a file of this name is written. Call it early to refuse a name before long work."""
    recipe = RECIPES.get(Path(path).suffix.lower())
    if recipe is None:
        raise UserError(f"{path}: cannot write this kind of video; use {', '.join(RECIPES)}.")
    return recipe


def write_video(
    path: str | Path,
    frames: Iterable[tuple[float, np.ndarray]],
    *,
    duration: float | None = None,
    audio_from: str | Path | None = None,
    audio_start: float = 0.0,
) -> None:
    """Write (seconds, (H, W, 3) uint8 RGB) pairs. The file appears whole or not at all.

    The video starts at the first picture, whatever its time. An odd width or height grows by a
    copy of the last column or row, so that no pixel moves.

    Args:
        duration: Seconds from the first picture to the end of the last. By default the last
            lasts as long as the one before it.
        audio_from: A video whose sound, if it has any, goes with the pictures.
        audio_start: The time in ``audio_from`` that belongs to the first picture.
    """
    recipe = recipe_for(path)
    timed = _with_ticks(frames, duration)
    first = next(timed, None)
    if first is None:
        raise UserError(f"{path}: there are no pictures to write.")
    try:
        with ExitStack() as stack:
            partial = stack.enter_context(atomic_path(path))
            file = stack.enter_context(
                av.open(f"file:{partial}", "w", recipe.container, recipe.container_options)
            )
            pictures = _PictureTrack(file, recipe, first[2].shape, first[1] * TICK)
            sound = None
            if audio_from is not None:
                blocks = stack.enter_context(closing(read_sound(audio_from, audio_start)))
                if (block := next(blocks, None)) is not None:
                    sound = _SoundTrack(file, recipe, chain([block], blocks))
            for start, end, picture in chain([first], timed):
                pictures.add(start, end, picture)
                if sound:
                    sound.advance_to(end * TICK)
            pictures.finish()
            if sound:
                sound.finish()
    except (OSError, av.FFmpegError) as error:
        raise UserError(f"{path}: cannot write the video: {error.strerror}.") from error


def _with_ticks(
    frames: Iterable[tuple[float, np.ndarray]], duration: float | None
) -> Iterator[tuple[int, int, np.ndarray]]:
    """Each picture with the ticks at which it starts and ends."""
    millisecond = round(0.001 / TICK)  # Matroska's clock is no finer.
    origin, previous, start, length = 0.0, -math.inf, 0, round(LONE_PICTURE_SECONDS / TICK)
    held = None
    for seconds, picture in frames:
        if not seconds >= previous:
            raise ValueError(f"Pictures must come in order, but {seconds} s follows {previous} s.")
        if held is None:
            origin = seconds
        else:
            length = max(round((seconds - origin) / TICK) - start, millisecond)
            yield start, start + length, held
            start += length
        # A copy, as the caller may draw the next picture into the same array.
        previous, held = seconds, np.array(picture, order="C")
    if held is not None:
        if duration is not None:
            length = max(round(duration / TICK) - start, millisecond)
        yield start, start + length, held


class _PictureTrack:
    def __init__(
        self, file: OutputContainer, recipe: Recipe, shape: tuple[int, ...], step: Fraction
    ) -> None:
        self.file = file
        self.reformatter = VideoReformatter()
        self.durations: dict[int, int] = {}
        rate = min(max(1 / step, Fraction(1)), Fraction(240)).limit_denominator(1001)
        self.stream: Any = file.add_stream(recipe.video_codec, rate, dict(recipe.video_options))
        self.stream.time_base = TICK
        codec: Any = self.stream.codec_context
        codec.height, codec.width = (side + side % 2 for side in shape[:2])
        codec.pix_fmt, codec.time_base, codec.thread_type = "yuv420p", TICK, "AUTO"
        codec.colorspace = codec.color_primaries = codec.color_trc = BT709
        codec.color_range = ColorRange.MPEG

    def add(self, start: int, end: int, picture: np.ndarray) -> None:
        height, width = picture.shape[:2]
        if height % 2 or width % 2:
            picture = np.pad(picture, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge")
        frame = self.reformatter.reformat(
            av.VideoFrame.from_numpy_buffer(picture, format="rgb24"),
            self.stream.codec_context.width,
            self.stream.codec_context.height,
            "yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        frame.pts, frame.time_base = start, TICK
        self.durations[start] = end - start
        self._encode(frame)

    def finish(self) -> None:
        self._encode(None)

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self.stream.encode(frame):
            packet.duration = self.durations.pop(packet.pts)
            self.file.mux(packet)


class _SoundTrack:
    def __init__(self, file: OutputContainer, recipe: Recipe, blocks: Iterator[np.ndarray]) -> None:
        self.file, self.blocks = file, blocks
        self.stream: Any = file.add_stream(recipe.audio_codec, SAMPLE_RATE, layout="stereo")
        self.waiting = np.zeros((2, 0), np.float32)
        self.written = 0

    def advance_to(self, seconds: Fraction) -> None:
        while (wanted := round(seconds * SAMPLE_RATE) - self.written) > 0:
            if not self.waiting.size:
                self.waiting = next(self.blocks, np.zeros((2, 1024), np.float32))
            block, self.waiting = self.waiting[:, :wanted], self.waiting[:, wanted:]
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(block), "fltp", "stereo")
            frame.sample_rate, frame.time_base = SAMPLE_RATE, Fraction(1, SAMPLE_RATE)
            frame.pts = self.written
            self.written += frame.samples
            self.file.mux(self.stream.encode(frame))

    def finish(self) -> None:
        self.file.mux(self.stream.encode(None))
