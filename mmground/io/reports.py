"""Telling the user, on standard error, of things that were left out."""

import sys
from collections.abc import Sequence

_MAX_SHOWN = 10


def report(what: str, items: Sequence[object], one_a_line: bool = False) -> None:
    """How many ``items`` there are, and the first few. Silent if there are none."""
    if items:
        shown = [*map(str, items[:_MAX_SHOWN]), *(["..."] if len(items) > _MAX_SHOWN else [])]
        listed = "".join(f"\n  {item}" for item in shown) if one_a_line else " " + ", ".join(shown)
        print(f"{what} ({len(items):,}):{listed}", file=sys.stderr)
