"""AVI: chunks with a name and a length, and an index of those that hold frames."""

from collections.abc import Iterator

import numpy as np

from mmground.io.layouts.source import Source, damaged


def check(source: Source) -> None:
    position, ends = 0, []
    while source.read(position, 4) == b"RIFF":
        length = source.number(position + 4, 4, "little")
        if length in (0, 0xFFFFFFFF):  # Written to a pipe, so never filled in.
            length = source.size - position
        # Some writers count the header's 8 bytes in the length.
        ends.append(source.require(position + length))
        position += 8 + length + length % 2
    if not ends:
        return
    frames = None
    for name, start, end in _chunks(source, 12, ends[0]):
        if name == b"LIST" and source.read(start, 4) == b"movi":
            frames = start + 4, end
        elif name == b"idx1" and frames:
            _check_index(source, start, end)
            return
    if frames is None:
        raise damaged(12)
    # With no index to count the frames against, every one has to be found.
    for _ in _chunks(source, *frames):
        pass


def _chunks(source: Source, position: int, end: int) -> Iterator[tuple[bytes, int, int]]:
    """The name of each, and where its content starts and ends."""
    while position + 8 <= end:
        name, length = source.read(position, 4), source.number(position + 4, 4, "little")
        if not name.strip().isalnum():
            raise damaged(position)
        start = position + 8
        if name == b"LIST" and length in (0, 0xFFFFFFFF):
            length = source.size - start
        yield name, start, source.require(start + length)
        position = start + length + length % 2


def _check_index(source: Source, start: int, end: int) -> None:
    """Entries of a name, flags, a position and a length. FFmpeg jumps to where they point."""
    entries = np.frombuffer(source.read(start, (end - start) // 16 * 16), "<u4").reshape(-1, 4)
    outside = entries[:, 2].astype(np.int64) + entries[:, 3] > source.size
    if outside.any():
        raise damaged(start + 16 * int(outside.argmax()))
