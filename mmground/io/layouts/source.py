"""What every layout check reads from, and what it raises."""

from dataclasses import dataclass
from typing import BinaryIO, Literal


class Broken(Exception):
    """Its text follows "the video" in a sentence."""


def cut_off() -> Broken:
    return Broken("is cut off")


def damaged(position: int) -> Broken:
    return Broken(f"is damaged at byte {position:,}")


@dataclass(frozen=True)
class Source:
    """A file read by position. Past its end there are no bytes, and numbers are 0."""

    file: BinaryIO
    size: int

    def read(self, position: int, count: int) -> bytes:
        position = min(max(position, 0), self.size)
        self.file.seek(position)
        return self.file.read(min(max(count, 0), self.size - position))

    def number(self, position: int, count: int, order: Literal["big", "little"] = "big") -> int:
        return int.from_bytes(self.read(position, count), order)

    def require(self, end: int) -> int:
        """``end``, if the file reaches it."""
        if end > self.size:
            raise cut_off()
        return end
