"""Times as they stand in a spreadsheet's cells."""

import re
import unicodedata
from collections.abc import Iterable

from mmground.io.annotations.values import BadValue, shown

_UNIT = re.compile(r"\s?(?:s|secs?|seconds?)$", re.IGNORECASE)
_PLAIN = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?")
_CLOCK = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]\d(?:[.,]\d+)?)")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?P<by>[.,'’\s])\d{3}(?:(?P=by)\d{3})*(?:(?!(?P=by))[.,]\d+)?")
_EITHER = re.compile(r"\+?[1-9]\d{0,2}([.,])\d{3}")  # A decimal mark, or one between thousands.
_LAST_MARK = re.compile(r"([.,])\d+$")
_MAX_CHARACTERS = 40


def _bare(cell: str) -> str:
    """Without its unit, and with full-width digits and marks as plain ones."""
    if len(cell) > _MAX_CHARACTERS:
        return ""
    return _UNIT.sub("", unicodedata.normalize("NFKC", cell))


def decimal_marks(cells: Iterable[str], delimiter: str) -> str:
    """The marks that may be decimal ones, going by a file's clear times; none if they use both."""
    marks = set()
    for cell in cells:
        text = _bare(cell)
        if not _EITHER.fullmatch(text) and (match := _LAST_MARK.search(text)):
            marks.add(match[1])
    if not marks:
        # Spreadsheets part cells with semicolons where the comma is the decimal mark.
        return ".," if delimiter == ";" else "."
    return marks.pop() if len(marks) == 1 else ""


def parse_time(cell: str, name: str, marks: str) -> float:
    """Seconds from ``62.5``, ``62,5``, ``1:02.5`` or ``0:01:02.5``.

    ``1,250`` is 1.25 only if the file's ``marks``, from ``decimal_marks``, hold the comma.
    """
    text = _bare(cell)
    if (either := _EITHER.fullmatch(text)) and either[1] not in marks:
        whole, part = text.split(either[1])
        raise BadValue(
            f"{name} {text} could be {whole}.{part} or {whole}{part} seconds. Use one decimal mark "
            "in the whole file and none between thousands, or write the time as m:ss."
        )
    if _PLAIN.fullmatch(text):
        return float(text.replace(",", "."))
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = clock.groups("0")
        total = int(hours) * 3600 + int(minutes) * 60 + float(seconds.replace(",", "."))
        return round(total, 9)  # So that 1:02.1 is the same float as 62.1.
    if grouped := _GROUPED.fullmatch(text):
        return float(text.replace(grouped["by"], "").replace(",", "."))
    raise BadValue(f"{name} is {shown(cell)}. Give seconds, as 62.5, or a time, as 1:02.5.")
