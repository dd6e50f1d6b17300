"""When each frame of a video is shown."""

from dataclasses import dataclass

import numpy as np

from mmground.structures.rows import Span

#: Frame times are rounded by their container; closer than this, two times are the same.
SAME_TIME = 1e-3


@dataclass(frozen=True, eq=False)
class Timeline:
    """``edges`` is (frames + 1,) seconds: frame i is shown from edge i to edge i + 1."""

    edges: np.ndarray

    @property
    def duration(self) -> float:
        return float(self.edges[-1])

    @property
    def frame_count(self) -> int:
        return len(self.edges) - 1

    def frames(self, span: Span) -> tuple[int, int]:
        """The half-open run of frames whose middles lie in ``span``; at least one frame."""
        middles = (self.edges[:-1] + self.edges[1:]) / 2
        start, stop = np.searchsorted(middles, span).tolist()
        start = min(start, len(middles) - 1)
        return start, max(stop, start + 1)

    def span(self, start_frame: int, end_frame: int) -> Span:
        return float(self.edges[start_frame]), float(self.edges[end_frame])


def lengths_differ(seconds: float, stated: float, slack: float = 1.0) -> bool:
    """Whether a length is too far from the stated one to be the same video's."""
    return abs(seconds - stated) > max(slack, 0.15 * stated)
