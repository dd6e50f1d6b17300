"""Decoding a video file into numbered, timed frames, from its start or from a key frame."""

import heapq
import math
from array import array
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from mmground.errors import VideoError
from mmground.io.frame import Converter, Frame, check_picture_size
from mmground.io.layouts.start_codes import is_wiped
from mmground.io.video_file import broken, open_video, picture_stream
from mmground.io.video_packets import (
    JITTER_SECONDS,
    REORDER_DEPTH,
    is_bare,
    is_broadcast,
    read_packets,
    stores_decode_times_only,
    usual_ticks,
)

#: Besides the intra-only codecs, these give one frame for each packet unless they are interlaced.
#: VP8 and MPEG-4 part 2, for two, have packets that show nothing.
ONE_FRAME_A_PACKET = {"h264", "hevc", "vp9", "av1", "gif"}
#: Decoders that pass on a garbled picture unflagged, and what makes each object instead. Others
#: flag it, and with these settings would refuse the harmless quirks of real cameras.
STRICTNESS = {"mjpeg": "explode", "wmv1": "buffer", "wmv2": "buffer"}
#: Bytes. Damage can mark a larger packet as "show the last frame again", which gives no frame.
LARGEST_SKIP = {"flv1": 64, "wmv2": 64}
MPEG_CODECS = {"mpeg1video", "mpeg2video", "mpeg4"}
#: Longer is a wrong timestamp, for which encoders would fill days with copies of one picture.
MAX_STILL_HOURS = 6


class Entry(NamedTuple):
    """A key frame to start from, and what a whole read would know on reaching it."""

    packet: int
    pts: int
    frame_index: int
    origin: int
    first_frame: Frame


def decode_from(path: Path, start: float, rough: bool = False) -> Generator[Frame, None, None]:
    """The frames from one that begins at or before ``start`` seconds."""
    entry = _find_entry(path, start) if start > 0 else None
    if entry is not None:
        with closing(decode(path, entry, rough)) as frames:
            try:
                first = next(frames)
            except VideoError:  # Not every frame marked as key can be decoded alone.
                first = None
            if first is not None:
                yield first
                yield from frames
                return
    yield from decode(path, rough=rough)


def decode(
    path: Path, entry: Entry | None = None, rough: bool = False
) -> Generator[Frame, None, None]:
    with open_video(path) as container:
        stream = picture_stream(path, container)
        assert stream.time_base
        _set_up(stream.codec_context, rough)
        ticks, seconds = stream.time_base.denominator, stream.time_base.numerator
        packets = islice(read_packets(path, stream), entry.packet if entry else 0, None)
        with closing(_stamped(path, stream, packets, entry)) as stamped:
            stamp, decoded = next(stamped, (0, None))
            if decoded is None:
                raise broken(path, "has no frame that can be decoded")
            shown = entry.first_frame if entry else _as_shown(path, stream, decoded)
            index, origin = (entry.frame_index, entry.origin) if entry else (0, stamp)
            while decoded is not None:
                last_end = stamp + max(decoded.duration or usual_ticks(stream), 1)
                end, following = next(stamped, (last_end, None))
                decoded.pts = stamp
                time, end_time = ((at - origin) * seconds / ticks for at in (stamp, end))
                if end_time - time > 3600 * MAX_STILL_HOURS:
                    raise broken(path, f"shows frame {index} for over {MAX_STILL_HOURS} hours")
                yield replace(shown, index=index, time=time, end_time=end_time, decoded=decoded)
                index, stamp, decoded = index + 1, end, following


def _set_up(decoder: av.VideoCodecContext, rough: bool) -> None:
    decoder.thread_type = "AUTO"
    if strictness := STRICTNESS.get(decoder.codec.canonical_name):
        decoder.options["err_detect"] = strictness
    if rough:
        decoder.options["skip_loop_filter"] = "all"


def _sound_frames(
    path: Path, stream: av.VideoStream, packet: av.Packet | None
) -> list[av.VideoFrame]:
    frames = stream.decode(packet)
    codec = stream.codec_context.codec.canonical_name
    if packet is not None and (
        (not frames and packet.size > LARGEST_SKIP.get(codec, math.inf))
        or (codec in MPEG_CODECS and is_wiped(bytes(packet)))
    ):
        raise broken(path, "is damaged: one of its frames does not decode")
    for frame in frames:
        check_picture_size(path, frame.width, frame.height)
        if frame.is_corrupt:
            raise broken(path, f"is damaged {_when(frame)}")
    return frames


def _counts_by_packet(stream: av.VideoStream) -> bool:
    codec = stream.codec_context.codec
    return codec.canonical_name in ONE_FRAME_A_PACKET or codec.intra_only


def _stamped(
    path: Path, stream: av.VideoStream, packets: Iterable[av.Packet], entry: Entry | None
) -> Generator[tuple[int, av.VideoFrame], None, None]:
    """Each frame with its timestamp; these strictly rise.

    Where packets and frames pair off, a frame takes the earliest timestamp not yet used. That is
    also right for files that stamp B-frames in the order stored, and shows up a frame that is lost.
    """
    assert stream.time_base
    jitter = round(JITTER_SECONDS / stream.time_base)
    paired, by_dts = _counts_by_packet(stream), stores_decode_times_only(stream)
    unused: list[int] = []
    previous = key_pts = None
    second_stored = math.inf
    for packet in chain(packets, [None]):
        if key_pts is None and packet is not None:
            key_pts = packet.pts
        if paired and packet is not None and packet.pts is not None and not packet.is_discard:
            heapq.heappush(unused, packet.pts)
        for frame in _sound_frames(path, stream, packet):
            paired = paired and not frame.interlaced_frame
            stamp = frame.dts if by_dts and not paired else frame.pts
            if previous is None and stamp is not None:
                if entry is not None and stamp < entry.pts:
                    continue
                if entry is not None and stamp > entry.pts:
                    raise broken(path, "does not decode from a key frame")
                # Frames that lean on what came before the start are not lost, just never shown.
                shown_from = stamp if is_broadcast(stream) or key_pts is None else key_pts
                while unused and unused[0] < shown_from:
                    heapq.heappop(unused)
            elif stamp is not None:
                second_stored = min(second_stored, stamp)
            if paired and unused:
                stamp = heapq.heappop(unused)
            elif previous is not None and (stamp is None or stamp <= previous):
                stamp = frame.dts
            if stamp is None:
                stamp = 0 if previous is None else previous + usual_ticks(stream)
            if previous is not None and stamp < previous - jitter:
                raise broken(path, f"is damaged: its clock jumps {_when(frame)}")
            previous = stamp if previous is None else max(stamp, previous + 1)
            yield previous, frame
    lost = len(unused) if paired and previous is not None else 0
    if lost and is_bare(stream) and key_pts is not None and second_stored < math.inf:
        # With no times to tell them by, the frames never shown are those stored after the first.
        lost -= round((second_stored - key_pts) / usual_ticks(stream)) - 1
    if lost > 0:
        raise broken(path, f"is damaged: {lost} of its frames do not decode")


def _when(frame: av.VideoFrame) -> str:
    return f"near {frame.time or 0:.1f} s on its own clock"


def _as_shown(path: Path, stream: av.VideoStream, decoded: av.VideoFrame) -> Frame:
    """The first frame, whose size and orientation stand for the whole video."""
    width = max(round(decoded.width * (stream.sample_aspect_ratio or 1)), 1)
    height = decoded.height
    check_picture_size(path, width, height)
    turns, mirrored = 0, False
    if (matrix := decoded.side_data.get("DISPLAYMATRIX")) is not None:
        # The x axis is shown along (a, b), and the y axis along (c, d).
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        mirrored = a * d < b * c
        angle = math.atan2(b, -a) if mirrored else math.atan2(-b, a)
        turns = round(angle / (math.pi / 2)) % 4
    if turns % 2:
        width, height = height, width
    return Frame(0, 0.0, 0.0, width, height, decoded, turns, Converter(path), mirrored)


def _find_entry(path: Path, start: float) -> Entry | None:
    """The last key frame by ``start``, found by counting packets without decoding them.

    None if there is none past the first, or if packets do not tell the frames' numbers.
    """
    with closing(decode(path)) as frames:
        first = next(frames)
    origin = first.decoded.pts
    with open_video(path) as container:
        stream = picture_stream(path, container)
        assert stream.time_base and origin is not None
        if first.decoded.interlaced_frame or not _counts_by_packet(stream):
            return None
        target = origin + start / stream.time_base
        stamps, key, beyond = array("q"), None, 0
        for number, packet in enumerate(read_packets(path, stream)):
            if packet.is_discard or packet.pts is None or packet.pts < origin:
                continue
            stamps.append(packet.pts)
            if packet.is_keyframe and origin < packet.pts <= target:
                key = number, packet.pts
            beyond += packet.pts > target
            if beyond > REORDER_DEPTH:
                break
        reorders = stream.codec_context.has_b_frames
    times = np.frombuffer(stamps, np.int64)
    stamped_as_stored = reorders and (np.diff(times) >= 0).all()
    if key is None or stamped_as_stored or len(np.unique(times)) < len(times):
        return None
    return Entry(*key, int((times < key[1]).sum()), origin, first)
