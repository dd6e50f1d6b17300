"""MOTChallenge text files: ``frame, id, left, top, width, height[, score[, class, ...]]``."""

import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mmground.errors import VideoError
from mmground.structures.geometry import xywh_to_xyxy

_COLUMNS = ("frame", "id", "left", "top", "width", "height", "score", "class")
_OPTIONAL = ("id", "score", "class")
_LAYOUT = "Each line must hold frame, id, left, top, width, height and, optionally, score, class."
# Over the box's four columns, these show that the numbers would be misread.
_FOREIGN_HEADINGS = {"x2", "xmax", "x_max", "right", "cx", "x_center", "score", "conf", "class"}
_LARGEST = 2**31


class MotRows(NamedTuple):
    """N boxes in the order of their frames.

    Attributes:
        frames: (N,) int64, counted from 0.
        identities, classes: (N,) int64 as in the file; -1 where it has no whole number.
        boxes: (N, 4) float32 x1, y1, x2, y2.
        scores: (N,) float32 from 0 to 1; 1 where the file has none, or -1.
    """

    frames: np.ndarray
    identities: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray
    classes: np.ndarray


def _cells(line: str) -> list[str]:
    if ";" in line:  # Spreadsheets part cells with this where the comma is the decimal mark.
        cells = line.replace(",", ".").split(";")
    else:
        cells = line.split("," if "," in line else None)
    return [cell.strip().strip('"') for cell in cells]


def _number(cell: str, column: str) -> float:
    if not cell and column in _OPTIONAL:
        return -1
    try:
        value = float(cell)
    except ValueError:
        value = math.nan
    if abs(value) < _LARGEST:
        return value
    if column in ("id", "class"):  # Other tools put names there.
        return -1
    raise ValueError(f"the {column} is {cell[:40]!r}, not a usable number. {_LAYOUT}")


def _row(cells: list[str]) -> list[float]:
    if len(cells) < 6:
        raise ValueError(f"it has {len(cells)} columns. {_LAYOUT}")
    row = [_number(cell, name) for cell, name in zip([*cells, "", ""], _COLUMNS, strict=False)]
    frame, score = row[0], row[6]
    if frame < 1 or frame % 1:
        raise ValueError(f"the frame is {frame:g}. Frames must be whole numbers counted from 1.")
    if score != -1 and not 0 <= score <= 1:
        raise ValueError(f"the score is {score:g}. Rescale the scores to run from 0 to 1.")
    return row


def _is_heading(cells: list[str]) -> bool:
    if len(cells) < 6 or not all(re.match(r"<?[^\W\d]", cell) for cell in cells[2:6]):
        return False
    if not _FOREIGN_HEADINGS.isdisjoint(cell.lower() for cell in cells[2:6]):
        raise ValueError(f"the headings name corners, centres or another order. {_LAYOUT}")
    return True


def read_mot(path: Path) -> MotRows:
    """Read a file parted by commas, semicolons or spaces. Headings and # comments are skipped."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise VideoError(f"{path}: not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise VideoError(f"{path}: {error.strerror}") from error

    rows: list[list[float]] = []
    split = enumerate((_cells(line.partition("#")[0]) for line in lines), start=1)
    for place, (number, cells) in enumerate(line for line in split if any(line[1])):
        try:
            if place > 0 or not _is_heading(cells):
                rows.append(_row(cells))
        except ValueError as error:
            raise VideoError(f"{path}, line {number}: {error}") from error

    table = np.array(rows).reshape(-1, len(_COLUMNS))
    if rows and 0 < table[:, 2:6].max() <= 1:
        raise VideoError(f"{path}: the boxes are fractions of the picture. Give them in pixels.")
    table = table[np.argsort(table[:, 0], kind="stable")]
    whole = np.where(table % 1 == 0, table, -1).astype(np.int64)
    return MotRows(
        frames=whole[:, 0] - 1,
        identities=whole[:, 1],
        boxes=xywh_to_xyxy(table[:, 2:6]).astype(np.float32),
        scores=np.abs(table[:, 6]).astype(np.float32),
        classes=whole[:, 7],
    )
