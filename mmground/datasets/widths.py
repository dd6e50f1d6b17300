"""Stored features of another width than most are some other model's."""

from collections import Counter
from collections.abc import Mapping

from mmground.structures.rows import Row


def odd_widths(widths: Mapping[Row, int]) -> dict[Row, str]:
    """The rows to leave out, each with the end of a sentence about its features."""
    counts = Counter(widths.values())
    usual = max(counts, key=counts.__getitem__, default=0)
    return {
        row: f"are {width} wide, the others {usual}"
        for row, width in widths.items()
        if width != usual
    }
