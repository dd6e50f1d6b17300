from pathlib import Path

import av

from mmground.errors import VideoError
from mmground.io.video import open_video


def frame_rate(path: Path) -> float | None:
    try:
        with open_video(path) as container:
            return float(container.streams.video[0].average_rate or 0) or None
    except (VideoError, av.FFmpegError, IndexError):
        return None
