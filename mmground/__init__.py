"""Find what a sentence describes in a video: when it happens, and who does it."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mmground.apis.inferencer import Grounder

__all__ = ["Grounder"]


def __getattr__(name: str) -> Any:
    """Imports on first use, so that the commands that need no torch start without it."""
    if name != "Grounder":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from mmground.apis.inferencer import Grounder

    return Grounder
