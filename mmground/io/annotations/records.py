"""What the readers take and give."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mmground.io.annotations.values import BadValue
from mmground.structures.rows import Row


@dataclass(frozen=True)
class Fault:
    """A row that cannot be used. ``where`` is its place in the file, such as "line 7"."""

    path: Path
    where: str
    problem: str
    qid: int | str | None = None
    vid: str | None = None
    kind: str | None = None

    def __str__(self) -> str:
        named = "" if self.qid is None else f" (qid {self.qid})"
        return f"{self.path}, {self.where}{named}: {self.problem}"


@dataclass
class Annotations:
    """An annotation file's usable rows, in its order, and an account of the rest.

    Attributes:
        mended: How often each repair was made, such as ``ends_clipped``.
        notes: What the user should know of the file as a whole.
    """

    path: Path
    format: str
    rows: list[Row] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    mended: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Entry:
    """One sentence as a reader found it: the row format's fields, not yet checked."""

    where: str
    fields: dict[str, Any] = field(default_factory=dict)
    problem: str | None = None

    @contextmanager
    def checking(self) -> Iterator[None]:
        """Keep a bad value as this entry's problem, so that reading goes on."""
        try:
            yield
        except BadValue as error:
            self.problem = str(error)
