"""MPEG's program streams (mpg, vob) and transport streams (ts, m2ts)."""

import numpy as np

from mmground.io.layouts.source import Source, cut_off, damaged

_START = b"\0\0\1"
_END, _PACK = 0xB9, 0xBA
#: Recorders put a short header of their own before the first pack.
_LONGEST_PREFIX = 512
_PACKETS_AT_ONCE = 4096


def check_program_stream(source: Source) -> None:
    """Records that begin with a start code. Discs pad between them with zeros."""
    head = source.read(0, _LONGEST_PREFIX)
    if head.startswith((b"RIFF", b"ID3")):  # A Video CD's raw sectors, or a tagged file.
        return
    position, ended = max(head.find(_START + bytes([_PACK])), 0), False
    while position < source.size:
        header = source.read(position, 14).ljust(14, b"\0")
        if header.startswith(_START) and header[3] >= _END:
            ended = header[3] == _END
            if header[3] == _PACK:
                length = 14 + (header[13] & 7) if header[4] >> 6 == 1 else 12
            else:
                length = 4 if ended else 6 + int.from_bytes(header[4:6])
            position = source.require(position + length)
            continue
        block = source.read(position, 4096)
        if rest := block.lstrip(b"\0"):
            if len(block) - len(rest) < 3:
                if ended:
                    return
                raise damaged(position)
        elif len(block) < 4096:
            return
        position += len(block) - len(rest) - 2


def check_transport_stream(source: Source) -> None:
    """Packets of one length, each with a sync byte. The file may begin inside one."""
    for stride, from_sync in ((188, 188), (192, 188), (204, 204)):
        syncs = range(source.size - from_sync, -1, -stride)[::-1]
        if all(source.read(position, 1) == b"G" for position in syncs[-3:]):
            break
    else:
        raise cut_off()
    carries_video = np.zeros(2**13, bool)
    for position in syncs[::_PACKETS_AT_ONCE]:
        block = source.read(position, _PACKETS_AT_ONCE * stride)
        packets = np.frombuffer(block + bytes(-len(block) % stride), np.uint8).reshape(-1, stride)
        bad = packets[:, 0] != ord("G")
        # FFmpeg drops a frame whose first packet has a broken header, and flags nothing.
        opens = np.flatnonzero((packets[:, 1] & 0x40 > 0) & (packets[:, 3] & 0xD0 == 0x10))
        heads = packets[opens, :5].astype(int)
        stream = (heads[:, 1] & 0x1F) << 8 | heads[:, 2]
        payload = np.where(heads[:, 3] & 0x20, 5 + heads[:, 4], 4)
        code = packets[opens[:, None], np.minimum(payload[:, None] + range(14), 187)]
        is_video = (code[:, :3] == tuple(_START)).all(axis=1) & (code[:, 3] >> 4 == 0xE)
        carries_video[stream[is_video]] = True
        # Fixed bits in the flags, and in the timestamp if there is one.
        is_sound = (code[:, 7] < 0x80) | (code[:, 11] & code[:, 13] & 1 > 0)
        is_sound &= code[:, 6] >> 6 == 2
        bad[opens] |= carries_video[stream] & ~(is_video & is_sound) & (payload <= 174)
        if bad.any():
            raise damaged(position + stride * int(bad.argmax()))
