"""ASF (wmv): packets of one size, which carry the frames in numbered pieces."""

from collections.abc import Iterator
from io import BytesIO
from typing import NamedTuple
from uuid import UUID

from mmground.io.layouts.source import Source, damaged

_FILE_PROPERTIES = UUID("8cabdca1-a947-11cf-8ee4-00c00c205365").bytes_le
_DATA = UUID("75b22636-668e-11cf-a6d9-00aa0062ce6c").bytes_le
#: Two bits say how wide a field is.
_FIELD_BYTES = (0, 1, 2, 4)


class _Piece(NamedTuple):
    """``length`` bytes from ``offset`` of a frame that has ``whole`` bytes."""

    stream: int
    frame: int
    offset: int
    length: int
    whole: int


def check(source: Source) -> None:
    data = source.require(source.number(16, 8, "little"))
    properties = source.read(0, data).find(_FILE_PROPERTIES)
    packet_size = source.number(properties + 96, 4, "little")
    if properties < 0 or not packet_size or source.read(data, 16) != _DATA:
        raise damaged(0)
    is_live = source.number(properties + 88, 1) & 1  # Then no count is filled in.
    count = 0 if is_live else source.number(data + 40, 8, "little")
    first = data + 50
    end = source.require(first + count * packet_size) if count else source.size
    lead = source.read(first, 1)
    unfinished: dict[int, _Piece | None] = {}
    for position in range(first, end, packet_size):
        packet = source.read(position, packet_size)
        if not count and lead not in (packet[:1], source.read(position + packet_size, 1)):
            return  # An index, or a closing mark.
        try:
            for piece in _pieces(packet):
                _join(piece, unfinished)
        except ValueError:
            source.require(position + packet_size)
            raise damaged(position) from None


def _join(piece: _Piece, unfinished: dict[int, _Piece | None]) -> None:
    if piece.offset + piece.length > piece.whole:
        raise ValueError
    if piece.offset and piece.stream not in unfinished:  # A capture may begin inside a frame.
        return
    before = unfinished.get(piece.stream)
    follows = (before.frame, before.offset + before.length) if before else (piece.frame, 0)
    if (piece.frame, piece.offset) != follows:
        raise ValueError
    unfinished[piece.stream] = piece if piece.offset + piece.length < piece.whole else None


def _pieces(packet: bytes) -> Iterator[_Piece]:
    """Raises ValueError if the packet's fields do not add up."""
    reader = BytesIO(packet)

    def number(count: int) -> int:
        return int.from_bytes(reader.read(count), "little")

    def field(widths: int, shift: int) -> int:
        return number(_FIELD_BYTES[widths >> shift & 3])

    if packet[0] & 0x80:  # Error correction data.
        reader.seek(1 + (packet[0] & 0x0F))
    layout, widths = number(1), number(1)
    size, _, padding = field(layout, 5), field(layout, 1), field(layout, 3)
    end = (size or len(packet)) - padding
    number(6)  # When to send it, and for how long.
    several = number(1) if layout & 1 else 0
    if widths >> 6 != 1 or (layout & 1 and not several >> 6):
        raise ValueError
    for _ in range(several & 0x3F if several else 1):
        stream, frame, offset = number(1) & 0x7F, field(widths, 4), field(widths, 2)
        about = reader.read(field(widths, 0))
        length = field(several, 6) if several else end - reader.tell()
        if not stream or length < 0 or reader.seek(length, 1) > min(end, len(packet)):
            raise ValueError
        if len(about) >= 8:
            yield _Piece(stream, frame, offset, length, int.from_bytes(about[:4], "little"))
        elif len(about) > 1:  # With one byte, the piece is several small frames, all whole.
            raise ValueError
    if packet[reader.tell() : end].strip(b"\0"):
        raise ValueError
