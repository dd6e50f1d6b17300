"""Still pictures of an answer: the contact sheet and the timeline plot."""

import math
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from mmground.errors import UserError
from mmground.io.atomic import atomic_path
from mmground.io.outputs import check_outputs
from mmground.io.video import Frame, probe, read_frames
from mmground.structures.rows import Prediction, Row, Span
from mmground.visualization.answer import Answer
from mmground.visualization.panel import BACKGROUND, GREY, Panel, clock
from mmground.visualization.text import font

WIDTH = 1280
TEXT_SIZE = 22
TILES = 12
TALLEST_TILE = 400
GAP = 8
#: Decoding on is cheaper than seeking, up to about the usual distance between key frames.
SEEK_SECONDS = 10.0
FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP"}


def contact_sheet(
    video: str | Path,
    out: str | Path,
    sentence: str,
    prediction: Prediction,
    truth: Row | None = None,
) -> None:
    """Write one picture of up to 12 frames with their boxes, above the sentence and a timeline.

    The frames are spread over the best moment and the truth, or else over the whole video.
    """
    video, out = Path(video), picture_path(out)
    check_outputs([out], [video])
    answer = Answer.of(video, sentence, prediction, truth)
    header, panel = probe(video), Panel(answer, WIDTH, TEXT_SIZE)
    columns = 4 if header.width >= header.height else 6
    pitch = (WIDTH - GAP) // columns
    scale = min((pitch - GAP) / header.width, TALLEST_TILE / header.height)
    width, height = (max(round(side * scale), 1) for side in (header.width, header.height))

    tiles, below = [], panel.pixels.copy()
    for frame in _frames_at(video, _times(answer)):
        picture = frame.resized(width, height).copy()
        answer.draw(frame, picture)
        panel.mark(below, frame.time)
        tiles.append((Image.fromarray(picture), f"{clock(frame.time)}   frame {frame.index}"))

    row_height = height + TEXT_SIZE + GAP
    grid_height = GAP + math.ceil(len(tiles) / columns) * row_height
    sheet = Image.new("RGB", (WIDTH, grid_height + len(below)), BACKGROUND)
    for number, (tile, label) in enumerate(tiles):
        x, y = GAP + number % columns * pitch, GAP + number // columns * row_height
        sheet.paste(tile, (x, y))
        ImageDraw.Draw(sheet).text((x, y + height + 3), label, GREY, font(14))
    sheet.paste(Image.fromarray(below), (0, grid_height))
    _save(sheet, out)


def timeline_plot(
    duration: float,
    out: str | Path,
    sentence: str,
    prediction: Prediction,
    truth: Row | None = None,
) -> None:
    """Write the sentence and the timeline alone, for a video of which only features are at hand."""
    panel = Panel(Answer.of(duration, sentence, prediction, truth), WIDTH, TEXT_SIZE)
    _save(Image.fromarray(panel.pixels), picture_path(out))


def _times(answer: Answer) -> np.ndarray:
    """Rising seconds, shared equally between the best moment and the truth."""
    groups: list[list[Span]] = [answer.found[:1], answer.true]
    clipped = [np.clip(np.reshape(spans, (-1, 2)), 0, answer.duration) for spans in groups]
    parts = [spans[spans[:, 0] < spans[:, 1]] for spans in clipped]
    parts = [spans for spans in parts if len(spans)] or [np.array([[0, answer.duration]])]
    edges = np.unique(np.concatenate(parts))
    # For each part, how many of its seconds have passed at each edge.
    passed = [(np.clip(edges[:, None], *spans.T) - spans[:, 0]).sum(axis=1) for spans in parts]
    share = np.mean([seconds / seconds[-1] for seconds in passed], axis=0)
    return np.interp((np.arange(TILES) + 0.5) / TILES, share, edges)


def _frames_at(video: Path, times: np.ndarray) -> Iterator[Frame]:
    """The frames on screen at rising ``times``, each once."""
    for run in np.split(times, np.flatnonzero(np.diff(times) > SEEK_SECONDS) + 1):
        for frame in read_frames(video, run[0], run[-1] + 1e-6):
            if ((frame.time <= run) & (run < frame.end_time)).any():
                yield frame


def picture_path(out: str | Path, suffixes: Collection[str] = FORMATS) -> Path:
    """``out``, if its extension is one that can be written."""
    if Path(out).suffix.lower() not in suffixes:
        raise UserError(f"{out}: cannot write this kind of picture; use {', '.join(suffixes)}.")
    return Path(out)


def _save(image: Image.Image, out: Path) -> None:
    try:
        with atomic_path(out) as partial:
            image.save(partial, FORMATS[out.suffix.lower()], quality=90, subsampling=0)
    except OSError as error:
        raise UserError(f"{out}: cannot write the picture: {error.strerror}.") from error
