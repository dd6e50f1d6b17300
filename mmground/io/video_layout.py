"""Whether a file is as long as its own structure says.

FFmpeg takes a cut-off file for a short one, and steps over a damaged Matroska block in silence.
Each check follows the sizes that the container states, and decodes nothing.
"""

import struct
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

CUT_OFF = "is cut off"

_MATROSKA_PARENTS = {0x18538067, 0x1F43B675}  # Segment and Cluster.
_MATROSKA_OTHERS = (
    {0x1A45DFA3, 0xEC, 0xBF}  # The header, padding and checksums.
    | {0x114D9B74, 0x1549A966, 0x1654AE6B, 0x1C53BB6B, 0x1941A469, 0x1043A770, 0x1254C367}
    | {0xE7, 0x5854, 0xA7, 0xAB, 0xA3, 0xA0, 0xAF}  # What a Cluster holds.
)


def layout_fault(path: Path, demuxer: str) -> str | None:
    """What is wrong with the file, to follow its name in a sentence; None if nothing is."""
    check = _CHECKS.get(demuxer.partition(",")[0])
    if check is None:
        return None
    with path.open("rb") as file:
        return check(file, path.stat().st_size)


def _damaged(position: int) -> str:
    return f"is damaged at byte {position:,}"


def _read_at(file: BinaryIO, position: int, count: int) -> bytes:
    file.seek(max(position, 0))
    return file.read(count)


def _mp4(file: BinaryIO, size: int) -> str | None:
    position, kind, fragmented = 0, b"", False
    while position + 8 <= size:
        header = _read_at(file, position, 16)
        length, kind = struct.unpack_from(">I4s", header)
        fragmented = fragmented or kind == b"moof"
        if fragmented and not kind.isalnum():  # With no index, later fragments would be lost.
            return _damaged(position)
        if length == 1:
            length = int.from_bytes(header[8:])
        if length < 8:  # The box runs to the end of the file.
            return None
        position += length
    # Cameras append data of their own, which is no box and does no harm.
    lacks_media = kind == b"moof" or (position > size and kind in (b"mdat", b"moov"))
    return CUT_OFF if lacks_media else None


def _avi(file: BinaryIO, size: int) -> str | None:
    position = 0
    while (header := _read_at(file, position, 8)).startswith(b"RIFF"):
        length = int.from_bytes(header[4:], "little")
        if length in (0, 0xFFFFFFFF):  # Written to a pipe, so never filled in.
            return None
        if position + length > size:  # Some writers count the header's 8 bytes in the length.
            return CUT_OFF
        position += 8 + length + length % 2
    position = 12
    while (header := _read_at(file, position, 12))[8:] != b"movi":  # The list of frames.
        if not header[:4].strip().isalnum():
            return _damaged(position)
        length = int.from_bytes(header[4:8], "little")
        position += 8 + length + length % 2
    return None


def _matroska(file: BinaryIO, size: int) -> str | None:
    position, end = 0, size
    while position < end:
        header = _read_at(file, position, 12).ljust(12, b"\x80")
        id_bytes = 9 - header[0].bit_length()
        element = int.from_bytes(header[:id_bytes])
        size_bytes = 9 - header[id_bytes].bit_length()
        if size_bytes > 8 or (element not in _MATROSKA_OTHERS and element not in _MATROSKA_PARENTS):
            return CUT_OFF if position + id_bytes > size else _damaged(position)
        unknown = (1 << 7 * size_bytes) - 1  # As live recordings have it.
        length = int.from_bytes(header[id_bytes : id_bytes + size_bytes]) & unknown
        position += id_bytes + size_bytes
        if position + (0 if length == unknown else length) > size:
            return CUT_OFF
        if element not in _MATROSKA_PARENTS:
            position += length
        elif element == 0x18538067 and 0 < length < unknown:
            end = position + length
    return None


def _transport_stream(file: BinaryIO, size: int) -> str | None:
    """Packets of one length, each with a sync byte. The file may begin inside one."""
    for stride, from_sync in ((188, 188), (192, 188), (204, 204)):
        syncs = range(size - from_sync, -1, -stride)[::-1]
        if all(_read_at(file, position, 1) == b"G" for position in syncs[-3:]):
            break
    else:
        return CUT_OFF
    marks = b"".join(
        _read_at(file, position, 4096 * stride)[::stride] for position in syncs[::4096]
    )
    rest = marks.lstrip(b"G")
    return _damaged(syncs[-len(rest)]) if rest else None


def _gif(file: BinaryIO, size: int) -> str | None:
    def palette_bytes(position: int) -> int:
        flags = int.from_bytes(_read_at(file, position, 1))
        return 3 * (2 << (flags & 7)) if flags & 0x80 else 0

    position = 13 + palette_bytes(10)
    while (kind := _read_at(file, position, 1)) in (b"!", b","):  # An extension or a picture.
        position += 2 if kind == b"!" else 11 + palette_bytes(position + 9)
        while length := int.from_bytes(_read_at(file, position, 1)):
            position += 1 + length
        position += 1
    if kind == b";":
        return None
    return _damaged(position) if kind else CUT_OFF


_CHECKS: dict[str, Callable[[BinaryIO, int], str | None]] = {
    "mov": _mp4,
    "avi": _avi,
    "matroska": _matroska,
    "mpegts": _transport_stream,
    "gif": _gif,
}
