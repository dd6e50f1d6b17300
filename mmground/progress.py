"""Progress bars, on standard error."""

import sys
from collections.abc import Callable

from tqdm import tqdm

Advance = Callable[[float], object]


def ignore_progress(amount: float) -> None:
    pass


def progress_bar(title: str, total: float, unit: str) -> tqdm:
    """A bar with the time left. It stays hidden for work that is over in a second."""
    layout = "{l_bar}{bar}| {n:.0f}/{total:.0f} {unit} [{elapsed}, {remaining} left]"
    return tqdm(
        desc=title,
        total=total,
        unit=unit,
        bar_format=layout,
        delay=1,
        mininterval=1 if sys.stderr.isatty() else 10,
        smoothing=0.1,
    )
