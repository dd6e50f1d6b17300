"""Bare streams. With no container, only the pictures' own numbers show that one is lost."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from mmground.io.layouts.source import Source, cut_off, damaged

#: No picture holds this many zeros in a row. Cameras' own headers hold fewer.
_ZEROS = 64
#: A start code, or zeros that lead to none.
_MARK = re.compile(rb"\x00\x00(?:\x01|\x00{%d}[^\x00\x01])" % (_ZEROS - 2))
_SHORT_HEADER = re.compile(rb"\x00\x00[\x80-\x83]")  # H.263's, which MPEG-4 allows.
_BLOCK, _HEADER_BYTES = 2**20, 512
_B_FRAMES = 8
_PROFILES_WITH_CHROMA = {44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244}


class _Bits:
    """Raises ValueError at the end of the data."""

    def __init__(self, data: bytes) -> None:
        data = data.replace(b"\0\0\3", b"\0\0")
        self.left, self.value = 8 * len(data), int.from_bytes(data)

    def take(self, count: int) -> int:
        self.left -= count
        taken, self.value = self.value >> self.left, self.value & ((1 << self.left) - 1)
        return taken

    def golomb(self) -> int:
        return self.take(2 * (self.left - self.value.bit_length()) + 1) - 1


class _Picture(NamedTuple):
    """Its ``number`` in the order shown wraps after ``bits`` bits, and may be counted anew."""

    number: int
    bits: int
    counts_anew: bool


def is_wiped(packet: bytes) -> bool:
    """Whether a packet of MPEG-1, 2 or 4 video has lost the start code of its picture, or holds
    zeros where one may have been. Their decoders pass over such a picture."""
    if len(packet) <= _ZEROS or _SHORT_HEADER.match(packet):
        return False
    zeros = packet.find(bytes(_ZEROS))
    return b"\0\0\1" not in packet or (zeros >= 0 and packet[zeros:].lstrip(b"\0")[:1] > b"\1")


def check_h264(source: Source) -> None:
    _check_numbers(source, _H264().read)


def check_hevc(source: Source) -> None:
    _check_numbers(source, _Hevc().read)


def check_start_codes(source: Source) -> None:
    """For bare MPEG-1, 2 and 4, whose decoders notice most else."""
    for _ in _units(source):
        pass


def _check_numbers(source: Source, read: Callable[[bytes], _Picture | None]) -> None:
    runs: list[list[tuple[int, int]]] = []
    for position, unit in _units(source):
        picture = None
        with suppress(ValueError, LookupError):  # The decoder judges a header that makes no sense.
            picture = read(unit)
        if picture is None:
            continue
        if picture.counts_anew or not runs:
            runs.append([(picture.number, position)])
        else:
            last, half = runs[-1][-1][0], 1 << picture.bits - 1
            runs[-1].append((last + (picture.number - last + half) % (2 * half) - half, position))
    # Pictures that are shown before the one that opens a run need not be there.
    shown = [np.array(sorted(each for each in run if each >= run[0])) for run in runs]
    for run in shown:
        steps = np.diff(run[:, 0])
        uneven = (steps == 0) | (steps >= 2 * np.median(steps if len(steps) else 1))
        # A stream may begin or end among B-frames, and then lacks some of their neighbours.
        if run is shown[0] and run[0, 0]:
            uneven[:_B_FRAMES] = False
        if run is shown[-1]:
            uneven[-_B_FRAMES:] &= run[1:, 0][-_B_FRAMES:] < runs[-1][-1][0]
        if uneven.any():
            raise damaged(int(run[uneven.argmax(), 1]))
    if not source.read(source.size - _ZEROS, _ZEROS).strip(b"\0"):
        raise cut_off()


def _units(source: Source) -> Iterator[tuple[int, bytes]]:
    """Each unit's position, and enough of its start to hold its header."""
    for offset in range(0, source.size, _BLOCK):
        block = source.read(offset, _BLOCK + _HEADER_BYTES)
        for mark in _MARK.finditer(block):
            if mark.start() < _BLOCK:
                if len(mark[0]) > 3:
                    raise damaged(offset + mark.start())
                yield offset + mark.start(), block[mark.end() : mark.end() + _HEADER_BYTES]


class _H264:
    """Follows ITU-T H.264 7.3.2.1.1 and 7.3.3 as far as the picture's numbers."""

    def __init__(self) -> None:
        self.sequences: dict[int, tuple[int, int, bool]] = {}
        self.sequence_of: dict[int, int] = {}

    def read(self, unit: bytes) -> _Picture | None:
        kind, is_reference = unit[0] & 0x9F, unit[0] & 0x60
        bits = _Bits(unit[1:] if kind == 7 else unit[1:24])
        if kind == 7:
            self._read_sequence(bits)
        elif kind == 8:
            picture_set = bits.golomb()
            self.sequence_of[picture_set] = bits.golomb()
        elif kind in (1, 5) and bits.golomb() == 0:  # A picture's first slice.
            bits.golomb()
            frame_bits, order_bits, has_fields = self.sequences[self.sequence_of[bits.golomb()]]
            frame = bits.take(frame_bits)
            if has_fields and bits.take(1) and bits.take(1):  # A bottom field.
                return None
            if has_fields or not order_bits:  # Then only the reference frames count evenly.
                return _Picture(frame, frame_bits, kind == 5) if is_reference else None
            if kind == 5:
                bits.golomb()
            return _Picture(bits.take(order_bits), order_bits, kind == 5)
        return None

    def _read_sequence(self, bits: _Bits) -> None:
        profile, name = bits.take(24) >> 16, bits.golomb()
        self.sequences.pop(name, None)
        if profile in _PROFILES_WITH_CHROMA:
            is_444 = bits.golomb() == 3
            if is_444 and bits.take(1):  # Each colour is a picture of its own.
                return
            bits.golomb(), bits.golomb(), bits.take(1)
            for matrix in range((12 if is_444 else 8) * bits.take(1)):
                if bits.take(1):
                    _skip_matrix(bits, 16 if matrix < 6 else 64)
        frame_bits, order_type, order_bits = bits.golomb() + 4, bits.golomb(), 0
        if order_type == 0:
            order_bits = bits.golomb() + 4
        elif order_type == 1:
            bits.take(1), bits.golomb(), bits.golomb()
            for _ in range(bits.golomb()):
                bits.golomb()
        _, allows_gaps, _, _ = bits.golomb(), bits.take(1), bits.golomb(), bits.golomb()
        if not allows_gaps:
            self.sequences[name] = frame_bits, order_bits, not bits.take(1)


def _skip_matrix(bits: _Bits, size: int) -> None:
    scale = 8
    for _ in range(size):
        code = bits.golomb()
        scale = (scale + ((code + 1) // 2 if code % 2 else -code // 2)) % 256
        if not scale:
            return


class _Hevc:
    """Follows ITU-T H.265 7.3.2.2, 7.3.2.3 and 7.3.6.1 as far as the picture's number."""

    def __init__(self) -> None:
        self.sequences: dict[int, tuple[int, int]] = {}
        self.picture_sets: dict[int, tuple[int, int, int]] = {}

    def read(self, unit: bytes) -> _Picture | None:
        kind, layer = unit[0] >> 1, int.from_bytes(unit[:2]) >> 3 & 0x3F
        bits = _Bits(unit[2:] if kind == 33 else unit[2:24])
        if layer:
            return None
        if kind == 33:
            self._read_sequence(bits)
        elif kind == 34:
            name, sequence = bits.golomb(), bits.golomb()
            self.picture_sets[name] = sequence, bits.take(2) & 1, bits.take(3)
        elif kind <= 21 and bits.take(1):  # A picture's first slice.
            bits.take(kind >= 16)
            sequence, output_bits, extra_bits = self.picture_sets[bits.golomb()]
            colour_bits, order_bits = self.sequences[sequence]
            bits.take(extra_bits), bits.golomb(), bits.take(output_bits + colour_bits)
            number = 0 if kind in (19, 20) else bits.take(order_bits)
            return _Picture(number, order_bits, 16 <= kind <= 20)
        return None

    def _read_sequence(self, bits: _Bits) -> None:
        layers = bits.take(8) >> 1 & 7
        bits.take(96)
        present = [(bits.take(1), bits.take(1)) for _ in range(8 if layers else 0)]
        bits.take(sum(88 * profile + 8 * level for profile, level in present[:layers]))
        name = bits.golomb()
        colour_bits = 2 * bits.take(1) if bits.golomb() == 3 else 0
        bits.golomb(), bits.golomb()
        for _ in range(4 * bits.take(1) + 2):  # The cropping, and the bit depths.
            bits.golomb()
        self.sequences[name] = colour_bits, bits.golomb() + 4
