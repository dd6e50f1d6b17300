"""Reading text and JSON a piece at a time, within limits."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from mmground.errors import UserError
from mmground.io.annotations.records import Entry
from mmground.io.annotations.values import BadValue, as_object, shown

FORMAT_VERSION = 1
MAX_LINE_CHARACTERS = 20_000_000
MAX_DOCUMENT_BYTES = 1_000_000_000

_SPACE = re.compile(r"[ \t\n\ufeff]*")
_DECODER = json.JSONDecoder(strict=False)


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Bytes that are not UTF-8 are let through, to be reported with the row that holds them."""
    try:
        if path.exists() and not path.is_file():
            raise UserError(f"{path} is not a plain file. Give the path of a file.")
        with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
            yield file
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}. Check the path.") from error


def read_head(path: Path) -> str:
    """Enough of a file's start to tell its format."""
    with open_text(path) as file:
        return file.read(250_000).lstrip()


def read_document(path: Path) -> str:
    with open_text(path) as file:
        if path.stat().st_size > MAX_DOCUMENT_BYTES:
            raise UserError(
                f"{path} is over {MAX_DOCUMENT_BYTES:,} bytes. Split it, or save it as JSON Lines."
            )
        return file.read()


def json_members(path: Path) -> Iterator[tuple[str | None, Any]]:
    """The (key, value) pairs of a JSON object, or (None, item) for the items of a list.

    One member is in memory at a time, and a key that is repeated is not lost.
    """
    cursor = _Cursor(path)
    keyed = cursor.take("{")
    if not keyed:
        cursor.expect("[")
    closing = "}" if keyed else "]"
    while not cursor.take(closing):
        key = None
        if keyed:
            key = str(cursor.value())
            cursor.expect(":")
        yield key, cursor.value()
        if not cursor.take(","):
            cursor.expect(closing)
            break
    if not cursor.at_end():
        raise cursor.error("Extra data")


def json_rows(path: Path) -> Iterator[Entry]:
    """The objects of a JSON Lines file. A JSON list of them, or indented ones, will also do."""
    head = read_head(path)
    values: Iterator[Any]
    if head.startswith("["):
        values = (value for _, value in json_members(path))
    elif re.match(r'\{[ \t]*\n\s*"', head):
        values = _Cursor(path).values()
    else:
        yield from _json_lines(path)
        return
    for number, value in enumerate(values, 1):
        entry = Entry(f"row {number}")
        with entry.checking():
            entry.fields = _as_row(value)
        yield entry


def _json_lines(path: Path) -> Iterator[Entry]:
    with open_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
            entry = Entry(f"line {number}")
            if len(line) > MAX_LINE_CHARACTERS:
                entry.problem = f"the row is over {MAX_LINE_CHARACTERS:,} characters. Shorten it."
                while line and not line.endswith("\n"):
                    line = file.readline(2**20)
            # Joining files leaves their byte order marks at the starts of lines.
            elif line := line.lstrip("\ufeff").strip():
                with entry.checking():
                    entry.fields = _as_row(_parse_line(line))
            else:
                continue
            yield entry


def _parse_line(line: str) -> Any:
    try:
        return _DECODER.decode(line)
    except (ValueError, RecursionError) as error:
        column = f" at column {error.colno}" if isinstance(error, json.JSONDecodeError) else ""
        raise BadValue(
            f"not valid JSON{column} ({_cause(error)}). Write one whole {{...}} on each line."
        ) from None


def _as_row(value: Any) -> dict[str, Any]:
    row = as_object(value, "the row")
    if (version := row.get("format_version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise BadValue(f"format_version {shown(version)} is not known. Upgrade mmground.")
    return row


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return error.msg
    return "nested too deeply" if isinstance(error, RecursionError) else "a number is too long"


class _Cursor:
    """A place in a JSON document."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = read_document(path)
        self.position = 0

    def at_end(self) -> bool:
        if space := _SPACE.match(self.text, self.position):
            self.position = space.end()
        return self.position == len(self.text)

    def take(self, mark: str) -> bool:
        found = not self.at_end() and self.text[self.position] == mark
        self.position += found
        return found

    def expect(self, mark: str) -> None:
        if not self.take(mark):
            raise self.error(f"Expecting '{mark}'")

    def value(self) -> Any:
        self.at_end()
        try:
            value, self.position = _DECODER.raw_decode(self.text, self.position)
        except (ValueError, RecursionError) as error:
            self.position = getattr(error, "pos", self.position)
            raise self.error(_cause(error)) from None
        return value

    def values(self) -> Iterator[Any]:
        while not self.at_end():
            yield self.value()

    def error(self, cause: str) -> UserError:
        place = json.JSONDecodeError(cause, self.text, self.position)
        return UserError(
            f"{self.path}, line {place.lineno}, column {place.colno}: not valid JSON ({cause}). "
            "Correct it there or, if the file was cut off, fetch it again."
        )
