"""Opening a video file safely, and choosing its picture stream."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from mmground.errors import VideoError
from mmground.io.frame import MAX_PIXELS, check_picture_size
from mmground.io.layouts import layout_fault

#: Formats that hold their own data. Playlists, manifests and name patterns would open other files.
#: Those for sound are here so that such a file can be called what it is.
DEMUXERS = (
    "mov,matroska,avi,mpegts,gif,apng,mpeg,flv,asf,ogg,mxf,dv,ivf,yuv4mpegpipe,"
    "h264,hevc,m4v,mpegvideo,obu,mp3,wav,flac,aac,ac3,aiff"
)
DEFAULT_FPS = 25
_PIXEL_LIMIT = {"max_pixels": str(2 * MAX_PIXELS)}  # With room for padding.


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
    opener: Callable[..., InputContainer] = partial(
        av.open,
        f"file:{path.resolve()}",
        "r",
        container_options={"protocol_whitelist": "file", "format_whitelist": DEMUXERS},
        options=_PIXEL_LIMIT,
    )
    try:
        try:
            container = opener()
        except UnicodeDecodeError:  # Only PyAV 18 is strict about tags, and only it has the option.
            container = opener(metadata_errors="replace")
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
        f"{path}: not a video file of a known format (playlists are not followed). Give an mp4, "
        "mov, mkv, webm, avi, ts or gif file, a picture, or a folder of frames."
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

    def rank(stream: av.VideoStream) -> tuple[bool, int]:
        codec = stream.codec_context
        return bool(stream.disposition & Disposition.default), codec.width * codec.height

    stream = max(streams, key=rank)
    check_picture_size(path, stream.codec_context.width, stream.codec_context.height)
    stream.codec_context.options = dict(_PIXEL_LIMIT)
    return stream
