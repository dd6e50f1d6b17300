"""Checks on the single values of annotation and prediction files."""

import re
import reprlib
from functools import lru_cache
from typing import Any

import numpy as np

from mmground.errors import UserError
from mmground.structures.rows import Size, Span, Tube

MAX_QUERY_CHARACTERS = 10_000
MAX_NAME_CHARACTERS = 4096
MAX_SECONDS = 1_000_000
MAX_COUNT = 10**9  # Of frames or pixels.

# Bytes that are not UTF-8 are read as lone surrogates.
_NOT_TEXT = re.compile("[\ud800-\udfff]")
_WORD = re.compile(r"\w")

_SHORT = reprlib.Repr()
_SHORT.maxstring, _SHORT.maxlevel, _SHORT.maxlist = 80, 2, 4
shown = _SHORT.repr


class BadValue(UserError):
    """One value cannot be used. Whoever catches this adds the file and the row."""


def _refusal(value: Any, name: str, wanted: str) -> BadValue:
    found = "is missing" if value is None else f"is {shown(value)}"
    return BadValue(f"{name} {found}. Give {wanted}.")


def _as_text(value: Any, name: str, wanted: str, limit: int) -> str:
    if not isinstance(value, str):
        raise _refusal(value, name, wanted)
    if len(value) > limit:
        raise BadValue(f"{name} has {len(value):,} characters. Shorten it to {limit:,} at most.")
    if _NOT_TEXT.search(value):
        raise BadValue(f"{name} {shown(value)} is not UTF-8 text. Save the file as UTF-8.")
    if "\0" in value:
        raise BadValue(f"{name} {shown(value)} holds a NUL character. Remove it.")
    if not value.strip():
        raise BadValue(f"{name} is empty. Give {wanted}.")
    return value.strip()


def as_query(value: Any) -> str:
    """A sentence with single spaces between its words, and otherwise as it was typed."""
    text = _as_text(value, "query", "the sentence to look for", MAX_QUERY_CHARACTERS)
    if not _WORD.search(text):
        raise BadValue(f"query {shown(text)} has no words. Give the sentence to look for.")
    return " ".join(text.split())


def as_id(value: Any, name: str) -> int | str:
    if type(value) is int:
        return value
    if type(value) is float and value.is_integer():  # Data frames save 7 as 7.0.
        return int(value)
    return _as_text(value, name, "a name or a whole number", MAX_NAME_CHARACTERS)


def as_object(value: Any, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise _refusal(value, name, "a JSON object, {...}")
    return value


def as_list(value: Any, name: str) -> list[Any]:
    if not isinstance(value, list):
        raise _refusal(value, name, "a list, [...]")
    return value


def as_number(value: Any, name: str, limit: float = MAX_SECONDS) -> float:
    try:
        if not isinstance(value, bool) and 0 <= (number := float(value)) <= limit:
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise _refusal(value, name, f"a number from 0 to {limit:,}")


def as_positive(value: Any, name: str) -> float:
    number = as_number(value, name)
    if number < 1e-6:
        raise _refusal(value, name, "a number above 0")
    return number


def as_count(value: Any, name: str) -> int:
    number = as_number(value, name, MAX_COUNT)
    if not number.is_integer():
        raise _refusal(value, name, "a whole number")
    return int(number)


def as_span(value: Any, name: str) -> Span:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise _refusal(value, name, "[start, end]")
    start, end = as_number(value[0], f"{name}'s start"), as_number(value[1], f"{name}'s end")
    if start >= end:
        raise BadValue(f"{name} starts at {start:g} and ends at {end:g}. Make the end the later.")
    return start, end


def as_size(fields: dict[str, Any]) -> Size | None:
    """The picture's ``width`` and ``height``, if both are stated."""
    width, height = fields.get("width"), fields.get("height")
    if not width or not height:
        return None
    return as_positive(width, "width"), as_positive(height, "height")


@lru_cache(maxsize=1024)
def _has_shape(found: tuple[int, ...], shapes: tuple[tuple[int, ...], ...]) -> bool:
    return any(
        len(shape) == len(found)
        and all(size in (-1, length) for size, length in zip(shape, found, strict=True))
        for shape in shapes
    )


def as_array(value: Any, name: str, wanted: str, *shapes: tuple[int, ...]) -> np.ndarray:
    """Finite numbers in one of ``shapes``, where -1 stands for any length."""
    try:
        array = value if isinstance(value, np.ndarray) else np.array(value, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise _refusal(value, name, wanted) from None
    if not _has_shape(array.shape, shapes):
        raise _refusal(value, name, wanted)
    if not np.isfinite(array).all():
        raise BadValue(f"{name} holds NaN, infinity or null. Give {wanted}.")
    return array


def as_boxes(value: Any, name: str) -> np.ndarray:
    boxes = as_array(value, name, "four numbers for each frame", (-1, 4))
    if np.abs(boxes).max(initial=0) > MAX_COUNT:
        raise _refusal(value, name, "boxes in pixels")
    return boxes


def as_tube(value: Any, name: str) -> Tube:
    tube = as_object(value, name)
    start = as_count(tube.get("start_frame"), f"{name}'s start_frame")
    boxes = as_boxes(tube.get("boxes"), f"{name}'s boxes")
    if 0 < boxes.max(initial=0) < 2 and (boxes % 1).any():
        raise BadValue(f"{name}'s boxes are fractions of the picture. Give them in pixels.")
    return Tube(start, boxes)
