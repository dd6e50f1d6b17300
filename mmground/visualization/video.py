"""The annotated video and the cut-out clip."""

import math
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np

from mmground.errors import UserError
from mmground.io.outputs import check_outputs
from mmground.io.video import Frame, probe, read_frames
from mmground.io.video_writer import recipe_for, write_video
from mmground.structures.rows import Prediction, Row, Span
from mmground.visualization.answer import Answer, video_length
from mmground.visualization.panel import BACKGROUND, Panel

#: A smaller picture is enlarged by a whole factor, so that text fits; a larger one is reduced.
SMALLEST_SIDE, LARGEST_SIDE = 640, 1920
NARROWEST_PANEL = 400


def render_video(
    video: str | Path,
    out: str | Path,
    sentence: str,
    prediction: Prediction,
    truth: Row | None = None,
    *,
    window: Span | None = None,
) -> None:
    """Write the video with its sound and the boxes, above the sentence and a timeline.

    Args:
        window: The seconds to write; by default all. The timeline always spans the whole video.
    """
    video, out = _checked(video, out)
    answer = Answer.of(video, sentence, prediction, truth)
    header = probe(video)
    longest = max(header.width, header.height)
    scale = min(math.ceil(SMALLEST_SIDE / longest), LARGEST_SIDE / longest)
    width, height = (max(round(side * scale), 1) for side in (header.width, header.height))
    full_width = max(width + width % 2, NARROWEST_PANEL)
    panel = Panel(answer, full_width, max(round(math.sqrt(width * height) / 36), 18))

    canvas = np.full((height + len(panel.pixels), full_width, 3), BACKGROUND, np.uint8)
    left = (full_width - width) // 2
    picture, below = canvas[:height, left : left + width], canvas[height:]

    def draw(frame: Frame) -> np.ndarray:
        picture[:], below[:] = frame.resized(width, height), panel.pixels
        answer.draw(frame, picture)
        panel.mark(below, frame.time)
        return canvas

    _write(video, out, window or (0, math.inf), answer.duration, draw)


def cut_clip(video: str | Path, out: str | Path, window: Span) -> None:
    """Write the seconds [start, end) at full size, with their sound and nothing drawn.

    The clip is encoded anew, so it need not begin on a key frame.
    """
    video, out = _checked(video, out)
    _write(video, out, window, video_length(video), lambda frame: frame.image)


def _checked(video: str | Path, out: str | Path) -> tuple[Path, Path]:
    check_outputs([Path(out)], [video])
    recipe_for(out)
    return Path(video), Path(out)


def _write(
    video: Path, out: Path, window: Span, duration: float, draw: Callable[[Frame], np.ndarray]
) -> None:
    start, end = max(float(window[0]), 0.0), min(float(window[1]), duration)
    if not start < end:
        raise UserError(
            f"{video}: nothing lies from {window[0]:g} s to {window[1]:g} s. Give a start before "
            f"the end, within the video's {duration:g} s."
        )
    with closing(read_frames(video, start, end)) as frames:
        pictures = ((max(frame.time, start), draw(frame)) for frame in frames)
        write_video(out, pictures, duration=end - start, audio_from=video, audio_start=start)
