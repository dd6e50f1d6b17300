"""A video stream's packets, on one steady clock."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Stream

from mmground.io.video_file import DEFAULT_FPS, broken

#: In a broadcast-style stream a longer step to a key frame is a reset of the clock.
CLOCK_JUMP_SECONDS = 10
#: Recorders' clocks jitter, but never backwards by this much.
JITTER_SECONDS = 1
#: No frame is stored more than this many packets from where it is shown.
REORDER_DEPTH = 32
#: The header of a transport stream's video packet, up to its timestamp.
_STAMPED_HEADER = re.compile(rb"\x00\x00\x01[\xe0-\xef]..[\x80-\xbf][\x80-\xff].(.{5})", re.DOTALL)


def usual_ticks(stream: av.VideoStream) -> int:
    """How long a frame lasts when nothing else says, in the stream's time base."""
    assert stream.time_base
    return max(round(1 / ((stream.guessed_rate or DEFAULT_FPS) * stream.time_base)), 1)


def stores_decode_times_only(stream: av.VideoStream) -> bool:
    return stream.container.format.name in ("avi", "asf", "mxf")


def is_bare(stream: av.VideoStream) -> bool:
    """Such a stream has no timestamps, so its packets are stamped in the order stored."""
    return Flags.no_timestamps in Flags(stream.container.format.flags)


def is_broadcast(stream: av.VideoStream) -> bool:
    """Such a stream may be joined at any point, and its clock may be reset."""
    return Flags.ts_discont in Flags(stream.container.format.flags)


def demux(stream: Stream) -> Iterator[av.Packet]:
    """Stops at the blank packet that marks the end. After that one, PyAV fails on any stream that
    began in the middle of the file."""
    container = stream.container
    assert isinstance(container, InputContainer)
    return takewhile(
        lambda each: each.size or {each.pts, each.dts, each.pos} != {None}, container.demux(stream)
    )


def read_packets(path: Path, stream: av.VideoStream) -> Iterator[av.Packet]:
    """The packets from the first key frame on, each with a ``pts`` on a clock that never resets."""
    assert stream.time_base
    packets = _from_first_key_frame(path, stream)
    if is_broadcast(stream):
        packets = _rejoined(path, stream, packets)
    no_pts, step = stores_decode_times_only(stream), usual_ticks(stream)
    jitter = round(JITTER_SECONDS / stream.time_base)
    # MXF's frames are evenly spaced, so counting them is surer than its index.
    is_steady = stream.container.format.name == "mxf"
    end, latest, behind = 0, None, 0
    for packet in packets:
        if packet.is_corrupt:
            raise broken(path, f"is cut off or damaged{_near(packet)}")
        if is_steady:
            packet.dts = end
        stamps = (packet.dts, packet.pts) if no_pts else (packet.pts, packet.dts)
        packet.pts = pts = next((stamp for stamp in stamps if stamp is not None), end)
        end = max(end, pts + (packet.duration or step))
        latest = pts if latest is None else max(latest, pts)
        behind = behind + 1 if pts < latest - jitter else 0
        if behind > REORDER_DEPTH * bool(stream.codec_context.has_b_frames):
            raise broken(path, f"is damaged: its clock runs backwards{_near(packet)}")
        yield packet


def _near(packet: av.Packet) -> str:
    return "" if packet.pos is None else f" near byte {packet.pos:,}"


def _from_first_key_frame(path: Path, stream: av.VideoStream) -> Iterator[av.Packet]:
    """A recording may begin between key frames."""
    listed, count, started = len(stream.index_entries), 0, False
    for count, packet in enumerate(demux(stream), 1):
        if packet.size:  # A decoder would take an empty one for the end.
            started = started or packet.is_keyframe or (count == 1 and _listed_as_key(packet))
            if started:
                yield packet
    if count < listed:
        raise broken(path, f"is cut off or damaged: it holds {count} of its {listed} frames")


def _listed_as_key(first: av.Packet) -> bool:
    """Damage can hide that a packet is a key frame, but then the index still says so."""
    entries = first.stream.index_entries
    if not len(entries):
        return False
    return entries[0].is_keyframe and entries[0].timestamp in (first.dts, first.pts)


def _rejoined(
    path: Path, stream: av.VideoStream, packets: Iterable[av.Packet]
) -> Iterator[av.Packet]:
    """Closes the gap where recordings were joined, and tells that from a loss."""
    assert stream.time_base
    step, second = usual_ticks(stream), float(1 / stream.time_base)
    offset, end, last_dts, last_pos, last_flagged, last_join = 0, 0, None, None, -10, -10
    for number, packet in enumerate(packets):
        if packet.is_corrupt:  # A join raises the flag too, so it takes a gap to show a loss.
            packet.is_corrupt, last_flagged = False, number
        if packet.dts is not None:
            pts = packet.dts if packet.pts is None else packet.pts
            gap = step if last_dts is None else packet.dts - last_dts
            is_odd = not packet.is_keyframe and abs(gap) > JITTER_SECONDS * second
            if is_odd and (gap < 0 or number == last_join + 1):
                raise broken(path, f"is damaged: its clock jumps{_near(packet)}")
            if gap < 0 or (gap > CLOCK_JUMP_SECONDS * second and packet.is_keyframe):
                offset, last_join = end - pts, number
            elif gap > 1.75 * step and (
                number - last_flagged <= 3 or _skips_a_frame(path, stream, last_pos, packet.pos)
            ):
                raise broken(path, f"is damaged: data is missing{_near(packet)}")
            last_dts, last_pos = packet.dts, packet.pos
            packet.pts, packet.dts = pts + offset, packet.dts + offset
            end = max(end, packet.pts + (packet.duration or step))
        elif packet.pts is not None:
            packet.pts += offset
        yield packet


def _skips_a_frame(path: Path, stream: av.VideoStream, start: int | None, end: int | None) -> bool:
    """Whether a transport stream has a timestamp between two packets that neither took."""
    container = stream.container
    if container.format.name != "mpegts" or len(container.streams.video) > 1:
        return False
    if start is None or end is None:
        return False
    with path.open("rb") as file:
        file.seek(start)
        between = file.read(min(max(end - start, 0), 2**24))
    return len(set(_STAMPED_HEADER.findall(between))) > 1
