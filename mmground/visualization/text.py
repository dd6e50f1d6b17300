"""Fitting a user's sentence into a picture."""

import unicodedata
from bisect import bisect_right
from functools import lru_cache
from pathlib import Path

from PIL.ImageFont import FreeTypeFont

#: More than the lines of any picture hold; it bounds the work on a huge text.
MAX_CHARACTERS = 2000


@lru_cache(maxsize=16)
def font(size: int) -> FreeTypeFont:
    """DejaVu Sans, which comes with Matplotlib."""
    import matplotlib

    return FreeTypeFont(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), size)


def one_line(text: str) -> str:
    """Single spaces for line breaks and control codes, and "?" for bytes that were not text."""
    text = unicodedata.normalize("NFC", text[:MAX_CHARACTERS].encode(errors="replace").decode())
    return " ".join("".join(" " if unicodedata.category(c) == "Cc" else c for c in text).split())


def wrap(text: str, size: int, width: int, max_lines: int) -> list[str]:
    """Lines of at most ``width`` pixels, broken at a space if there is one. "…" marks a cut."""
    rest, lines = one_line(text), list[str]()
    while rest and len(lines) < max_lines:
        end = _fitting(rest, size, width)
        if end < len(rest) and len(lines) == max_lines - 1:
            return [*lines, rest[: _fitting(rest, size, width - size)].rstrip() + "…"]
        if end < len(rest) and " " in rest[: end + 1]:
            end = rest.rindex(" ", 0, end + 1)
        lines.append(rest[:end])
        rest = rest[end:].lstrip()
    return lines


def _fitting(text: str, size: int, width: int) -> int:
    """How many leading characters fit; at least one."""
    counts = range(1, len(text) + 1)
    return max(bisect_right(counts, width, key=lambda n: font(size).getlength(text[:n])), 1)
