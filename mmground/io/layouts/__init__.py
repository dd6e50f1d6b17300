"""Whether a video file's own structure holds together.

FFmpeg takes a cut-off file for a short one, and steps over a damaged stretch in silence. The gap
that this leaves in the timestamps looks like a variable frame rate. So each check here follows the
sizes, counts and checksums that the format states.
"""

from collections.abc import Callable
from pathlib import Path

from mmground.io.layouts import asf, avi, chains, gif, mp4, mpeg, start_codes
from mmground.io.layouts.source import Broken, Source

_CHECKS: dict[str, Callable[[Source], None]] = {
    "asf": asf.check,
    "avi": avi.check,
    "flv": chains.check_flv,
    "gif": gif.check,
    "h264": start_codes.check,
    "hevc": start_codes.check,
    "ivf": chains.check_ivf,
    "m4v": start_codes.check,
    "matroska": chains.check_matroska,
    "mov": mp4.check,
    "mpeg": mpeg.check_program_stream,
    "mpegts": mpeg.check_transport_stream,
    "mpegvideo": start_codes.check,
    "mxf": chains.check_mxf,
    "ogg": chains.check_ogg,
}


def layout_fault(path: Path, demuxer: str) -> str | None:
    """What is wrong with the file, to follow its name in a sentence; None if nothing is."""
    if check := _CHECKS.get(demuxer.partition(",")[0]):
        with path.open("rb") as file:
            try:
                check(Source(file, path.stat().st_size))
            except Broken as fault:
                return str(fault)
    return None
