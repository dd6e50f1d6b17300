"""Fitting a user's sentence into a picture."""

import unicodedata
from bisect import bisect_right
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from PIL.ImageFont import FreeTypeFont

#: More than the lines of any picture hold; it bounds the work on a huge text.
MAX_CHARACTERS = 2000
_STYLES = ("bold", "black", "light", "thin", "italic", "oblique", "mono")


@lru_cache(maxsize=16)
def font(size: int) -> FreeTypeFont:
    """DejaVu Sans, which comes with Matplotlib."""
    import matplotlib

    return FreeTypeFont(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), size)


def font_for(text: str, size: int) -> FreeTypeFont:
    """DejaVu Sans, unless it lacks some of the letters and a font of the system has more."""
    letters = frozenset(c for c in one_line(text) if c.isalnum())
    if all(map(str.isascii, letters)):
        return font(size)
    return FreeTypeFont(_file_with_most(letters), size)


def _file_with_most(letters: frozenset[str]) -> str:
    from matplotlib.ft2font import FT2Font

    best, most = str(font(1).path), 0
    for path in _font_files():
        with suppress(OSError, RuntimeError):  # A damaged font.
            face = FT2Font(path)
            count = sum(face.get_char_index(ord(letter)) > 0 for letter in letters)
            # A "Last Resort" font has a placeholder for every letter.
            if count > most and face.scalable and "Resort" not in face.family_name:
                best, most = path, count
        if most == len(letters):
            break
    return best


@lru_cache(maxsize=1)
def _font_files() -> list[str]:
    """Ours, then the system's with plain faces first."""
    from matplotlib.font_manager import findSystemFonts

    def plainness(path: str) -> tuple[bool, bool, str]:
        name = Path(path).name.lower()
        return any(style in name for style in _STYLES), "sans" not in name, name

    return [str(font(1).path), *sorted(findSystemFonts(), key=plainness)]


def one_line(text: str) -> str:
    """Single spaces for line breaks and control codes, and "?" for bytes that were not text."""
    text = unicodedata.normalize("NFC", text[:MAX_CHARACTERS].encode(errors="replace").decode())
    return " ".join("".join(" " if unicodedata.category(c) == "Cc" else c for c in text).split())


def wrap(text: str, face: FreeTypeFont, width: int, max_lines: int) -> list[str]:
    """Lines of at most ``width`` pixels, broken at a space if there is one. "…" marks a cut."""
    rest, lines = one_line(text), list[str]()
    while rest and len(lines) < max_lines:
        end = _fitting(rest, face, width)
        if end < len(rest) and len(lines) == max_lines - 1:
            return [*lines, rest[: _fitting(rest, face, width - face.size)].rstrip() + "…"]
        if end < len(rest) and " " in rest[: end + 1]:
            end = rest.rindex(" ", 0, end + 1)
        lines.append(rest[:end])
        rest = rest[end:].lstrip()
    return lines


def _fitting(text: str, face: FreeTypeFont, width: float) -> int:
    """How many leading characters fit; at least one."""
    counts = range(1, len(text) + 1)
    return max(bisect_right(counts, width, key=lambda n: face.getlength(text[:n])), 1)
