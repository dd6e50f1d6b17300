"""The panel under every picture: the sentence, the answer in words, and the timeline."""

import numpy as np
from PIL import Image, ImageDraw

from mmground.structures.geometry import span_iou
from mmground.structures.rows import Span
from mmground.visualization.answer import FOUND, TRUTH, Answer
from mmground.visualization.text import font, font_for, wrap

BACKGROUND = (22, 24, 29)
TRACK = (58, 62, 72)
RUNNER_UP = (150, 100, 40)
WHITE = (245, 245, 245)
GREY = (170, 175, 185)
MAX_LINES = 6
MAX_RUNNERS_UP = 4
TICK_SECONDS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)


def clock(seconds: float, decimals: int = 1) -> str:
    """A time as a player shows it.

    >>> clock(59.97), clock(3725.0, 0)
    ('1:00.0', '1:02:05')
    """
    minutes, seconds = divmod(round(max(seconds, 0), decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    lead = f"{hours}:{minutes:02}" if hours else str(minutes)
    return f"{lead}:{seconds:0{2 + decimals + bool(decimals)}.{decimals}f}"


def span_text(span: Span) -> str:
    return f"{clock(span[0])} – {clock(span[1])}"


class Panel:
    """``pixels`` is (height, width, 3) RGB. ``size`` is the height of the letters, in pixels."""

    def __init__(self, answer: Answer, width: int, size: int) -> None:
        self.duration, self.size, self.small = answer.duration, size, round(size * 0.85)
        self.left, self.right = size, width - size
        image = Image.new("RGB", (width, 24 * size), BACKGROUND)
        self._pen, self._y = ImageDraw.Draw(image), size // 2

        self._write(answer.sentence, size, WHITE, MAX_LINES)
        self._y += size // 4
        self._write(_found_text(answer), self.small, FOUND, 2)
        if answer.true:
            self._write(_truth_text(answer), self.small, TRUTH, 2)
        self._y += size // 2
        top = self._y
        self._lane(answer.found[:1], FOUND, size * 2 // 3)
        for span in answer.found[1 : 1 + MAX_RUNNERS_UP]:
            self._lane([span], RUNNER_UP, size // 4)
        if answer.true:
            self._lane(answer.true, TRUTH, size * 2 // 3)
        self._playhead_rows = slice(top - size // 4, self._y + size // 8)
        self._axis()
        self.pixels = np.asarray(image.crop((0, 0, width, self._y)))

    def x(self, seconds: float) -> int:
        return self.left + round(min(max(seconds / self.duration, 0), 1) * (self.right - self.left))

    def mark(self, pixels: np.ndarray, seconds: float) -> None:
        """Draw a playhead into a copy of ``pixels``."""
        x, reach = self.x(seconds), max(self.size // 14, 1)
        pixels[self._playhead_rows, x - reach : x + reach] = WHITE

    def _write(self, text: str, size: int, colour: tuple[int, ...], max_lines: int) -> None:
        face = font_for(text, size)
        for line in wrap(text, face, self.right - self.left, max_lines):
            self._pen.text((self.left, self._y), line, colour, face)
            self._y += round(size * 1.3)

    def _lane(self, spans: list[Span], colour: tuple[int, ...], height: int) -> None:
        top, bottom = self._y, self._y + height - 1
        self._pen.rectangle((self.left, top, self.right - 1, bottom), TRACK)
        for start, end in spans:
            # A second out of an hour must still show.
            last = max(self.x(end) - 1, self.x(start) + self.size // 5)
            self._pen.rectangle((self.x(start), top, last, bottom), colour)
        self._y += height + max(self.size // 8, 2)

    def _axis(self) -> None:
        finest = self.duration * 5 * self.small / (self.right - self.left)
        step = next((step for step in TICK_SECONDS if step >= finest), 3600 * (finest // 3600 + 1))
        for seconds in np.arange(0, self.duration + 1e-6, step).tolist():
            x, label = self.x(seconds), clock(seconds, int(step < 1))
            self._pen.line((x, self._y, x, self._y + self.size // 4), GREY, max(self.size // 16, 1))
            half, margin = font(self.small).getlength(label) / 2, self.size / 3
            x = round(min(max(x, self.left - 2 * margin + half), self.right + 2 * margin - half))
            self._pen.text((x, self._y + self.size // 3), label, GREY, font(self.small), "ma")
        self._y += self.size * 7 // 4


def _found_text(answer: Answer) -> str:
    if not answer.found:
        return "Nothing found"
    score = f", score {answer.scores[0]:.2f}" if answer.scores else ""
    return f"Found {span_text(answer.found[0])}{score}"


def _truth_text(answer: Answer) -> str:
    text = span_text(answer.true[0]) if len(answer.true) == 1 else f"{len(answer.true)} moments"
    if answer.found:
        text += f", tIoU {span_iou(np.array(answer.true), np.array(answer.found[0])).max():.2f}"
    return f"Truth {text}"
