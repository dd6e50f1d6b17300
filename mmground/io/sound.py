"""A video's sound, on the same clock as its frames."""

from collections.abc import Generator, Iterator
from functools import lru_cache
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from mmground.io.video import read_frames
from mmground.io.video_file import open_video
from mmground.io.video_packets import demux

SAMPLE_RATE = 48_000
#: Timestamps are rounded, so sound that is out by less than this is left unbroken.
SLACK_SECONDS = 0.02
#: A decoder needs some packets before its output is right.
RUN_UP_SECONDS = 1.0


def read_sound(path: str | Path, start: float = 0.0) -> Generator[np.ndarray, None, None]:
    """Unbroken (2, samples) float32 blocks, from ``start`` seconds after the first frame shown.

    Gaps and damaged stretches come as silence. A video with no sound gives no block.
    """
    origin = next(read_frames(path)).decoded
    if origin.pts is None:  # Pictures have no clock, and no sound.
        return
    zero = origin.time + start
    position = 0
    with open_video(path) as container:
        for seconds, block in _timed_blocks(container, zero - RUN_UP_SECONDS):
            gap = 0 if seconds is None else round((seconds - zero) * SAMPLE_RATE) - position
            if position and abs(gap) < SLACK_SECONDS * SAMPLE_RATE:
                gap = 0
            for filled in range(0, gap, SAMPLE_RATE):
                yield np.zeros((2, min(SAMPLE_RATE, gap - filled)), np.float32)
            block = block[:, max(-gap, 0) :]
            position += max(gap, 0) + block.shape[1]
            if block.size:
                yield block


def _timed_blocks(
    container: InputContainer, earliest: float
) -> Iterator[tuple[float | None, np.ndarray]]:
    stream = container.streams.best("audio")
    if not isinstance(stream, av.AudioStream) or stream.codec_context is None:
        return

    @lru_cache(maxsize=1)
    def resampler_for(*source_format: object) -> av.AudioResampler:
        return av.AudioResampler("fltp", "stereo", SAMPLE_RATE)

    for packet in demux(stream):
        if packet.pts is not None and packet.pts * packet.time_base < earliest:
            continue
        try:
            frames = packet.decode()
        except av.FFmpegError:
            continue
        for frame in frames:
            resampler = resampler_for(frame.format.name, frame.layout.name, frame.sample_rate)
            if blocks := [block.to_ndarray() for block in resampler.resample(frame)]:
                yield frame.time, np.concatenate(blocks, axis=1)
