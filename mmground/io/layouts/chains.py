"""Formats that are a chain of records, each of which says where the next begins."""

import re
import struct
import zlib

from mmground.io.layouts.source import Broken, Source, cut_off, damaged

_SEGMENT, _TRACKS, _CLUSTER, _BLOCK = 0x18538067, 0x1654AE6B, 0x1F43B675, 0xA3
_TRACK_NUMBER = re.compile(rb"\xd7[\x81-\x88]\x00*(.)", re.DOTALL)
_MATROSKA_ELEMENTS = (
    {_SEGMENT, _CLUSTER, 0x1A45DFA3, 0xEC, 0xBF}  # Also the header, padding and checksums.
    | {0x114D9B74, 0x1549A966, _TRACKS, 0x1C53BB6B, 0x1941A469, 0x1043A770, 0x1254C367}
    | {0xE7, 0x5854, 0xA7, 0xAB, _BLOCK, 0xA0, 0xAF}  # What a Cluster holds.
)
_FLV_AUDIO, _FLV_VIDEO, _FLV_SCRIPT = 8, 9, 18
_FLV_SIZE = re.compile(rb"\x08filesize\x00(.{8})", re.DOTALL)
_MXF_KEY = bytes.fromhex("060e2b34")
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def check_matroska(source: Source) -> None:
    position, end = 0, source.size
    tracks: set[int] = set()
    while position < end:
        header = source.read(position, 13).ljust(13, b"\x80")
        id_bytes = 9 - header[0].bit_length()
        element = int.from_bytes(header[:id_bytes])
        size_bytes = 9 - header[id_bytes].bit_length()
        if size_bytes > 8 or element not in _MATROSKA_ELEMENTS:
            raise cut_off() if position + id_bytes > source.size else damaged(position)
        unknown = (1 << 7 * size_bytes) - 1  # As live recordings have it.
        length = int.from_bytes(header[id_bytes : id_bytes + size_bytes]) & unknown
        if element == _BLOCK and tracks and header[id_bytes + size_bytes] not in tracks:
            raise damaged(position)
        position += id_bytes + size_bytes
        if element == _TRACKS:  # A block begins with its track's number, as one byte or more.
            numbers = _TRACK_NUMBER.findall(source.read(position, min(length, 2**24)))
            tracks = {0x80 | ord(number) for number in numbers} | ({0x40} if numbers else set())
        source.require(position + (0 if length == unknown else length))
        if element not in (_SEGMENT, _CLUSTER):
            position += length
        elif element == _SEGMENT and 0 < length < unknown:
            end = position + length


def check_flv(source: Source) -> None:
    """Tags, each followed by its own length."""
    position, repeats_lengths, codec = source.number(5, 4) + 4, None, None
    numbered = False
    stated = _FLV_SIZE.search(source.read(0, 2**12))
    stated_size = stated and struct.unpack(">d", stated[1])[0]
    while position < source.size:
        header = source.read(position, 12).ljust(12, b"\0")
        if header.startswith(b"FLV"):
            raise Broken("is two recordings joined end to end, of which only one would be read")
        kind, length = header[0] & 0x1F, 11 + int.from_bytes(header[1:4])
        if kind not in (_FLV_AUDIO, _FLV_VIDEO, _FLV_SCRIPT):
            if position == stated_size:  # Data appended to a whole file.
                return
            raise damaged(position)
        agrees = source.number(source.require(position + length), 4) == length
        if repeats_lengths is None:  # Some writers get every one of them wrong.
            repeats_lengths = agrees
        if repeats_lengths and not agrees and position + length < source.size:
            source.require(position + length + 4)
            raise damaged(position)
        # Stream numbers are 0 but for a few writers. Beside them are the flags that skip a frame.
        if kind == _FLV_VIDEO and any(header[8:11]) and not numbered:
            if codec:
                raise damaged(position)
            numbered = True
        # FFmpeg would put a frame of another codec in a stream of its own.
        if kind == _FLV_VIDEO and length > 11 and header[11] < 0x50:
            codec = codec or header[11] & 0x0F
            if header[11] & 0x0F != codec:
                raise damaged(position)
        position += length + 4


def check_ogg(source: Source) -> None:
    """Numbered pages with checksums."""
    position = 0
    following: dict[bytes, int] = {}
    while position < source.size:
        header = source.read(position, 27 + 255)
        if not header.startswith(b"OggS"):
            if following:
                raise damaged(position)
            return  # Data appended after every stream has ended.
        sizes = header[27 : 27 + source.number(source.require(position + 27) - 1, 1)]
        end = source.require(position + 27 + header[26] + sum(sizes))
        page = header[:22] + bytes(4) + source.read(position + 26, end - position - 26)
        # Ogg's CRC is zlib's with the bits of each byte mirrored, and with no inversions.
        crc = zlib.crc32(page.translate(_MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF
        stream, number = header[14:18], int.from_bytes(header[18:22], "little")
        if crc.to_bytes(4).translate(_MIRRORED) != header[22:26]:
            raise damaged(position)
        # A live stream that was joined late goes on from its headers, which have no time.
        if following.pop(stream, 0) not in (0, number):
            raise damaged(position)
        if not header[5] & 4:  # The flag of a stream's last page.
            following[stream] = number + 1 if any(header[6:14]) else 0
        position = end


def check_mxf(source: Source) -> None:
    """Keys, lengths and values, after a run-in of up to 64 KB."""
    position = max(source.read(0, 2**16).find(_MXF_KEY), 0)
    while position < source.size:
        key = source.read(position, source.require(position + 17) - position)
        if not key.startswith(_MXF_KEY):
            raise damaged(position)
        extra = key[16] - 0x80 if key[16] > 0x7F else 0
        length = source.number(position + 17, extra) if extra else key[16]
        position = source.require(position + 17 + extra + length)
        if key[4:15] == bytes.fromhex("020501010d010201011101"):  # The index that ends a file.
            return


def check_ivf(source: Source) -> None:
    position = source.number(6, 2, "little")
    while position < source.size:
        if not (length := source.number(position, 4, "little")):
            raise damaged(position)
        position = source.require(position + 12 + length)
