"""Streams whose pictures are told apart by start codes: MPEG-1, 2 and 4, H.264 and HEVC."""

import re

from mmground.io.layouts.source import Source, damaged

#: No picture holds this many zeros in a row. Cameras' own headers hold fewer.
_ZEROS = 64
#: Zeros that lead to no start code.
_WIPED = re.compile(rb"\x00{%d}[^\x00\x01]" % _ZEROS)
_SHORT_HEADER = re.compile(rb"\x00\x00[\x80-\x83]")  # H.263's, which MPEG-4 allows.
_BLOCK = 2**20


def is_wiped(packet: bytes) -> bool:
    """Whether a packet of MPEG-1, 2 or 4 video has lost the start code of its picture, or holds
    zeros where one may have been. Their decoders pass over such a picture."""
    if len(packet) <= _ZEROS or _SHORT_HEADER.match(packet):
        return False
    zeros = packet.find(bytes(_ZEROS))
    return b"\0\0\1" not in packet or (zeros >= 0 and packet[zeros:].lstrip(b"\0")[:1] > b"\1")


def check(source: Source) -> None:
    """A bare stream states no length or time, so only a stretch of zeros shows a loss."""
    for offset in range(0, source.size, _BLOCK):
        if wiped := _WIPED.search(source.read(offset, _BLOCK + _ZEROS)):
            raise damaged(offset + wiped.start())
