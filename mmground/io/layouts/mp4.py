"""MP4 and QuickTime: nested boxes, and tables that count each track's frames several ways."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mmground.io.layouts.source import Source, cut_off, damaged

#: The tables that say when and where the frames are, and the 32-bit numbers in each one's rows.
_COLUMNS = {b"stts": 2, b"ctts": 2, b"stsc": 3, b"stss": 1, b"stco": 1, b"co64": 2}
#: A header's duration is often wrong, but not by this factor.
_ABSURD = 1000


class _Box(NamedTuple):
    """``start`` and ``end`` are those of its content."""

    kind: bytes
    start: int
    end: int


def check(source: Source) -> None:
    box, fragmented = _Box(b"", 0, 0), False
    clocks: dict[int, int] = {}
    while box.end + 8 <= source.size:
        position, box = box.end, _box_at(source, box.end)
        fragmented = fragmented or box.kind == b"moof"
        if fragmented and not box.kind.isalnum():  # With no index, later fragments would be lost.
            raise damaged(position)
        if box.end < box.start:  # It runs to the end of the file.
            if box.kind == b"moof":
                raise damaged(position)
            return
        # Cameras append data of their own, which is no box and does no harm.
        if box.kind in (b"mdat", b"moov", b"moof"):
            source.require(box.end)
        if box.kind == b"moov":
            for track in _inside(source, box, b"trak"):
                _check_track(source, track)
        elif box.kind == b"moof":
            for part in _inside(source, box, b"traf", strict=True):
                _check_fragment(source, part, clocks)
    if box.kind == b"moof" or (fragmented and box.end < source.size):
        raise cut_off()


def _box_at(source: Source, position: int) -> _Box:
    length, kind = source.number(position, 4), source.read(position + 4, 4)
    if length == 1:
        return _Box(kind, position + 16, position + source.number(position + 8, 8))
    return _Box(kind, position + 8, position + length)


def _inside(
    source: Source, parent: _Box, kind: bytes | None = None, strict: bool = False
) -> Iterator[_Box]:
    """The boxes in ``parent``, or those of one kind. If ``strict``, it may hold nothing else."""
    position = parent.start
    while position + 8 <= parent.end:
        box = _box_at(source, position)
        fits = box.start <= box.end <= parent.end
        if strict and not (fits and box.kind.strip().isalnum()):
            raise damaged(position)
        if not fits:
            return
        if kind in (None, box.kind):
            yield box
        position = box.end


def _check_fragment(source: Source, part: _Box, clocks: dict[int, int]) -> None:
    """``clocks`` has the time at which each track's previous fragment began."""
    track = 0
    for box in _inside(source, part, strict=True):
        version, flags = source.number(box.start, 1), source.number(box.start + 1, 3)
        field = source.number(box.start + 4, 8 if box.kind == b"tfdt" and version else 4)
        if box.kind == b"tfhd":
            track = field
        elif box.kind == b"tfdt":
            if field < clocks.get(track, 0):
                raise damaged(box.start)
            clocks[track] = field
        elif box.kind == b"trun":  # The flags say which numbers it has, once and for each frame.
            numbers = 2 + (flags & 0x005).bit_count() + field * (flags & 0xF00).bit_count()
            if box.start + 4 * numbers != box.end:
                raise damaged(box.start)
    if not 0 < track < 2**16:
        raise damaged(part.start)


def _check_track(source: Source, track: _Box) -> None:
    boxes = {box.kind: box for box in _inside(source, track)}
    for parent in (b"mdia", b"minf", b"stbl"):
        if parent in boxes:
            strict = parent == b"stbl" and b"vmhd" in boxes
            boxes |= {box.kind: box for box in _inside(source, boxes[parent], strict=strict)}
    if not boxes.keys() >= {b"vmhd", b"mdhd", b"stsz", b"stts", b"stsc"}:
        return
    sizes = boxes[b"stsz"]
    each, frames = source.number(sizes.start + 4, 4), source.number(sizes.start + 8, 4)
    stored = each * frames or _rows(source, sizes, 1, skip=4).sum()
    if stored > source.size:
        raise cut_off() if track.start < source.size / 2 else damaged(sizes.start)
    tables = {kind: _rows(source, boxes[kind], _COLUMNS[kind]) for kind in _COLUMNS.keys() & boxes}
    chunks = len(tables.get(b"stco", tables.get(b"co64", ())))
    for kind, table in sorted(tables.items()):
        if len(table) and not _fits(kind, table, frames, chunks):
            raise damaged(boxes[kind].start)
    if not _has_sound_clock(source, boxes[b"mdhd"], tables[b"stts"]):
        raise damaged(boxes[b"mdhd"].start)
    offsets = tables.get(b"ctts", ())
    if len(offsets) and not each and not _has_sound_order(tables[b"stts"], tables[b"ctts"]):
        raise damaged(boxes[b"ctts"].start)


def _rows(source: Source, box: _Box, columns: int, skip: int = 0) -> np.ndarray:
    """A table, which its box may pad with zeros."""
    start = box.start + 8 + skip
    end = start + 4 * columns * source.number(start - 4, 4)
    if end > box.end or (end == start and source.read(end, box.end - end).strip(b"\0")):
        raise damaged(box.start)
    numbers = np.frombuffer(source.read(start, end - start), ">u4")
    return numbers.astype(np.int64).reshape(-1, columns)


def _fits(kind: bytes, table: np.ndarray, frames: int, chunks: int) -> bool:
    first = table[:, 0]
    if kind in (b"stts", b"ctts"):  # Runs of frames. Some writers are out by one.
        return abs(first.sum() - frames) <= first.all()
    if kind == b"stsc":  # From which chunk on each has how many frames, and in which encoding.
        runs = np.diff(first, append=max(chunks + 1, first[-1]))
        is_sane = first[0] <= 1 and runs.min() >= 0 and table[:, 2].max() < 2**16
        return is_sane and runs @ table[:, 1] >= frames
    if kind == b"stss":  # The key frames.
        return bool((np.diff(first) >= 0).all() and first[-1] <= frames + 1)
    return True


def _has_sound_clock(source: Source, header: _Box, steps: np.ndarray) -> bool:
    width = 8 if source.number(header.start, 1) == 1 else 4
    rate = source.number(header.start + 4 + 2 * width, 4)
    stated = source.number(header.start + 8 + 2 * width, width)
    total = int(steps[:, 0] @ steps[:, 1].astype(np.int32))
    is_wiped = steps[steps[:, 1] == 0, 0].sum() > 1 and total < stated / 2
    return 0 < rate < 2**31 and not is_wiped and not 0 < _ABSURD * stated < total


def _has_sound_order(steps: np.ndarray, offsets: np.ndarray) -> bool:
    """Each frame is shown some ticks after it is decoded. Zeros there put two at one time."""
    ticks, delays = (
        np.repeat(runs[:, 1].astype(np.int32), runs[:, 0]) for runs in (steps, offsets)
    )
    ticks, delays = ticks[: len(delays)], delays[: len(ticks)].astype(np.int64)
    if not len(ticks):
        return True
    _, places, twins = np.unique(ticks.cumsum() - ticks + delays, False, True, True)
    collides = ticks.all() and (delays[twins[places] > 1] == 0).any()
    return not collides and int(np.ptp(delays)) <= max(ticks.sum(), 32 * int(ticks.max()))
