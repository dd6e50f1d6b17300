"""Letting a caller, such as a web page, follow long work that goes on far below it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from mmground.progress import Advance, progress_bar

#: Takes the share done of the present step, from 0 to 1, and what that step is.
Watcher = Callable[[float, str], object]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watched_by(watcher: Watcher | None) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def reading_step(title: str, seconds: float) -> Iterator[Advance]:
    """A progress bar over ``seconds`` of video, which the watcher hears of too."""
    watcher = _watcher.get()
    with progress_bar(title, seconds, "s") as bar:

        def advance(amount: float) -> None:
            # A file's header may claim too short a length.
            bar.total = max(bar.total, bar.n + amount)
            bar.update(amount)
            if watcher is not None and bar.total:
                watcher(bar.n / bar.total, title)

        yield advance
