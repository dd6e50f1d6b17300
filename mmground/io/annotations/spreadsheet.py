"""CSV as spreadsheets save it and as people type it."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from mmground.errors import UserError
from mmground.io.annotations.records import Annotations, Entry
from mmground.io.annotations.text import read_document
from mmground.io.annotations.times import decimal_marks, parse_time
from mmground.io.annotations.values import BadValue, shown

_MAX_TITLE_LINES = 100
_MAX_RECORD_LINES = 100
_TIMES = ("start", "end")
_COLUMNS = {
    "video": "vid",
    "vid": "vid",
    "query": "query",
    "sentence": "query",
    "qid": "qid",
    "start": "start",
    "end": "end",
}
# "Start time (s)" is the start; "start (ms)" and "start_frame" are not.
_HEADING = re.compile(r"([a-z]+?)(?:[ _-]?time)?(?:[ _(\[]+(?:s|secs?|seconds)[)\]]?)?:?")
_WHOLE_NUMBER = re.compile(r"(\d+)[.,]0+")
_ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d\d")


class Header(NamedTuple):
    line: int
    delimiter: str
    cells: list[str]


def find_header(lines: list[str]) -> Header | None:
    """The first line that names a video column and a query column."""
    for index, line in enumerate(lines[:_MAX_TITLE_LINES]):
        for delimiter in ",;\t|":
            cells = _split(line[:100_000], delimiter)
            if {"vid", "query"} <= set(map(_column, cells)):
                return Header(index, delimiter, cells)
    return None


def read(annotations: Annotations, labels: bool) -> Iterator[Entry]:
    lines = read_document(annotations.path).split("\n")
    blank = next(index for index, line in enumerate(lines) if line.strip())
    header = find_header(lines[blank:])
    if header is None:
        raise UserError(f"{annotations.path} has no header. Name the columns video and query.")
    columns = _columns(header, annotations, labels)
    records = [
        (number, cells)
        for number, cells in _records(lines, blank + header.line + 1, header.delimiter)
        if cells is None or (any(cells) and cells != header.cells)
    ]
    widths = Counter(len(cells) for _, cells in records if cells)
    width = max([len(header.cells)] + [size for size, _ in widths.most_common(1)])

    def filled(*names: str) -> list[str]:
        places = [columns[name] for name in names if name in columns]
        return [c[at] for _, c in records if c for at in places if at < len(c) and c[at]]

    marks = decimal_marks(filled(*_TIMES), header.delimiter)
    # A column formatted as numbers turns the id 7 into 7.0.
    ids_are_numbers = all(map(_WHOLE_NUMBER.fullmatch, filled("qid")))

    for number, cells in records:
        entry = Entry(f"line {number}")
        with entry.checking():
            if cells is None:
                raise BadValue('a quote (") is never closed, or a cell is huge. Correct the cell.')
            entry.fields = {name: cells[at] for name, at in columns.items() if at < len(cells)}
            if ids_are_numbers and (number_id := _WHOLE_NUMBER.match(entry.fields.get("qid", ""))):
                entry.fields["qid"] = number_id[1]
            if len(cells) > width or any(cells[len(header.cells) :]):
                raise BadValue(
                    f"the row has {len(cells)} cells and the header {len(header.cells)}. "
                    f"Put double quotes round any cell that holds {header.delimiter!r}."
                )
            _convert(entry.fields, marks)
        yield entry


def _column(heading: str) -> str | None:
    match = _HEADING.fullmatch(heading.lower())
    return _COLUMNS.get(match[1]) if match else None


def _columns(header: Header, annotations: Annotations, labels: bool) -> dict[str, int]:
    columns: dict[str, int] = {}
    for index, heading in enumerate(header.cells):
        name = _column(heading)
        if name is None:
            if heading:
                annotations.notes.append(f"The column {shown(heading)} is not read.")
        elif name in columns:
            raise UserError(
                f"{annotations.path}: the columns {shown(header.cells[columns[name]])} and "
                f"{shown(heading)} mean the same. Rename or remove one."
            )
        elif labels or name not in _TIMES:
            columns[name] = index
    return columns


def _convert(fields: dict, marks: str) -> None:
    for name in ("vid", "qid"):
        if _ROUNDED_ID.fullmatch(fields.get(name, "")):
            raise BadValue(
                f"{name} {fields[name]} was rounded by a spreadsheet. "
                "Format the column as text and enter it again."
            )
    for name in _TIMES:
        fields[name] = parse_time(fields[name], name, marks) if fields.get(name) else None
    if fields["start"] is not None or fields["end"] is not None:
        fields["relevant_windows"] = [(fields["start"], fields["end"])]


def _clean(cells: list[str]) -> list[str]:
    return [cell.strip().strip("\ufeff\u200b") for cell in cells]


def _split(line: str, delimiter: str) -> list[str]:
    return _clean(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))


def _records(lines: list[str], at: int, delimiter: str) -> Iterator[tuple[int, list[str] | None]]:
    """Each record's first line number and cells; None if it cannot be split.

    After a bad record, reading resumes on its second line: a stray quote swallows no rows.
    """
    while at < len(lines):
        ahead = (line + "\n" for line in lines[at : at + _MAX_RECORD_LINES])
        reader = csv.reader(ahead, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            yield at + 1, _clean(next(reader))
            at += reader.line_num
        except csv.Error:
            line = lines[at]
            # Text after a closing quote is harmless, as in: "a dog" ,2,5
            closed = line.count('"') % 2 == 0 and len(line) < csv.field_size_limit()
            yield at + 1, _split(line, delimiter) if closed else None
            at += 1
