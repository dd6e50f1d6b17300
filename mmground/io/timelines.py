"""A video's frame times without its pictures, for checking it as preparing would."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from mmground.errors import VideoError
from mmground.io.cache import CacheEntry, content_digest
from mmground.progress import progress_bar
from mmground.structures.timeline import Timeline


def read_timelines(paths: Mapping[str, Path]) -> tuple[dict[str, Timeline], dict[str, str]]:
    """By the keys of ``paths``: the sound videos' timelines, and what is wrong with the others."""
    timelines, failures = {}, {}
    with progress_bar("Checking", len(paths), "videos") as bar:
        for vid, path in paths.items():
            try:
                timelines[vid] = _timeline(path)
            except VideoError as error:
                failures[vid] = str(error)
            bar.update(1)
    return timelines, failures


def _timeline(path: Path) -> Timeline:
    """Decodes every frame, unless a check or a preparation has already done so."""
    entry = None
    with suppress(OSError):  # A check needs no cache, and the decoder names an unreadable file.
        entry = CacheEntry("timelines", content_digest(path))
    if entry and entry.exists():
        return Timeline(entry.read()["edges"])

    from mmground.io.video import read_frames

    edges = [0.0]
    for frame in read_frames(path, rough=True):
        if not frame.index:
            frame.resized(8, 8)  # Some colour tags cannot be converted.
        edges.append(frame.end_time)
    if entry:
        with suppress(OSError):
            entry.write({"edges": np.array(edges)})
    return Timeline(np.array(edges))
