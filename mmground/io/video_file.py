"""Opening a video file safely, and its packets on one steady clock."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition

from mmground.errors import VideoError
from mmground.io.frame import MAX_PIXELS, check_picture_size
from mmground.io.video_layout import layout_fault

#: Formats that hold their own data. Playlists, manifests and name patterns would open other files.
#: Those for sound are here so that such a file can be called what it is.
DEMUXERS = (
    "mov,matroska,avi,mpegts,gif,apng,mpeg,flv,asf,ogg,mxf,rm,dv,nut,ivf,yuv4mpegpipe,"
    "h264,hevc,m4v,mpegvideo,obu,mp3,wav,flac,aac,ac3,aiff"
)
#: In a broadcast-style stream a longer step to a key frame is a reset of the clock.
CLOCK_JUMP_SECONDS = 10
DEFAULT_FPS = 25


def broken(path: Path, cause: str) -> VideoError:
    return VideoError(f"{path}: the video {cause}. Copy or download it again, or re-encode it.")


@contextmanager
def open_video(path: str | Path) -> Iterator[InputContainer]:
    """The only way that we hand a file to FFmpeg. Its errors become ``VideoError``."""
    path = Path(path)
    if not path.is_file():
        raise VideoError(f"{path}: no such video file.")
    if not path.stat().st_size:
        raise broken(path, "is an empty file")
    options = {"protocol_whitelist": "file", "format_whitelist": DEMUXERS}
    try:
        container = av.open(
            f"file:{path.resolve()}",
            container_options=options,
            options={"max_pixels": str(2 * MAX_PIXELS)},
            metadata_errors="replace",
        )
    except av.FFmpegError as error:
        raise _unopened(path, error) from error
    try:
        with container:
            yield container
    except av.FFmpegError as error:
        raise broken(path, f"is damaged ({error.strerror})") from error


def _unopened(path: Path, error: av.FFmpegError) -> VideoError:
    if error.errno == errno.EACCES:
        return VideoError(f"{path}: no permission to read it.")
    with path.open("rb") as file:
        head = file.read(12)
    if head[4:8] == b"ftyp":
        return broken(path, layout_fault(path, "mov") or "is cut off or damaged: it has no index")
    if head.startswith((b"\x1a\x45\xdf\xa3", b"GIF8")) or head[8:] == b"AVI ":
        return broken(path, "is cut off or damaged in its header")
    return VideoError(
        f"{path}: not a video file (playlists are not followed). Give an mp4, mov, mkv, webm, avi, "
        "ts or gif file, a picture, or a folder of frames."
    )


def picture_stream(path: Path, container: InputContainer) -> av.VideoStream:
    """The stream that a player shows: never cover art, and the default or else the largest."""
    art = Disposition.attached_pic | Disposition.timed_thumbnails
    streams = [stream for stream in container.streams.video if not stream.disposition & art]
    if not streams:
        if container.streams.audio:
            raise VideoError(f"{path}: audio only, with no video stream. Give a video file.")
        raise broken(path, "has no video stream")
    streams = [stream for stream in streams if stream.codec_context is not None]
    if not streams:
        raise broken(path, "is in a codec that FFmpeg cannot decode")
    stream = max(
        streams, key=lambda s: (bool(s.disposition & Disposition.default), s.width * s.height)
    )
    check_picture_size(path, stream.width, stream.height)
    stream.codec_context.options = {"max_pixels": str(2 * MAX_PIXELS)}  # With room for padding.
    return stream


def usual_ticks(stream: av.VideoStream) -> int:
    """How long a frame lasts when nothing else says, in the stream's time base."""
    assert stream.time_base
    return max(round(1 / ((stream.guessed_rate or DEFAULT_FPS) * stream.time_base)), 1)


def stores_decode_times_only(stream: av.VideoStream) -> bool:
    return stream.container.format.name in ("avi", "asf")


def is_broadcast(stream: av.VideoStream) -> bool:
    """Such a stream may be joined at any point, and its clock may be reset."""
    return Flags.ts_discont in Flags(stream.container.format.flags)


def _listed_first_as_key(packet: av.Packet) -> bool:
    entries = packet.stream.index_entries
    if not len(entries):
        return False
    return entries[0].is_keyframe and entries[0].timestamp in (packet.dts, packet.pts)


def read_packets(path: Path, stream: av.VideoStream) -> Iterator[av.Packet]:
    """The packets from the first key frame on, each with a ``pts`` on a clock that never resets."""
    container = stream.container
    assert isinstance(container, InputContainer) and stream.time_base
    may_jump = is_broadcast(stream)
    no_pts, step = stores_decode_times_only(stream), usual_ticks(stream)
    longest_step = CLOCK_JUMP_SECONDS / stream.time_base
    listed, count = len(stream.index_entries), 0
    started, offset, end, last_dts, last_flagged = False, 0, 0, None, -10
    for packet in container.demux(stream):
        count += bool(packet.size) or packet.dts is not None
        if not packet.size:  # A decoder would take it for the end.
            continue
        # Damage can hide that a packet is a key frame, but then the index still says so.
        started = started or packet.is_keyframe or (count == 1 and _listed_first_as_key(packet))
        if not started:  # A recording may begin between key frames.
            continue
        if packet.is_corrupt:
            # Joining transport streams raises the flag too; there it takes a gap to show a loss.
            if not may_jump:
                raise broken(path, f"is cut off or damaged at packet {count}")
            last_flagged = count
        pts = packet.dts if no_pts or packet.pts is None else packet.pts
        if may_jump and pts is not None and packet.dts is not None:
            gap = step if last_dts is None else packet.dts - last_dts
            if gap < 0 or (gap > longest_step and packet.is_keyframe):
                offset = end - pts
            elif gap > 1.75 * step and count - last_flagged <= 3:
                raise broken(path, f"is damaged: data is missing before packet {count}")
            last_dts = packet.dts
        if packet.dts is not None:
            packet.dts += offset
        packet.pts = end if pts is None else pts + offset
        end = max(end, packet.pts + (packet.duration or step))
        yield packet
    if count < listed:
        raise broken(path, f"is cut off or damaged: it holds {count} of its {listed} frames")
