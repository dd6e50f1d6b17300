"""Why a row cannot belong to its video. Each function gives the cause, or None."""

from mmground.structures.rows import Row
from mmground.structures.timeline import Timeline, lengths_differ

# Annotations often run a few frames past the end, as decoders count differently.
_SPARE_FRAMES = 12
_REMEDY = "Correct the row, or supply the video that was labelled."


def length_misfit(row: Row, seconds: float, slack: float = 1.0) -> str | None:
    if row.duration and lengths_differ(seconds, row.duration, slack):
        return f"{row.vid} lasts {seconds:.1f} s, but its row says {row.duration:g} s. {_REMEDY}"
    if row.segment and row.segment[0] >= seconds:
        return f"the segment starts after {row.vid} ends, at {seconds:.1f} s. {_REMEDY}"
    return None


def video_misfit(row: Row, timeline: Timeline) -> str | None:
    frames = timeline.frame_count
    if row.tube and row.tube.end_frame > frames + _SPARE_FRAMES:
        return f"{row.vid} has {frames} frames, but boxes up to {row.tube.end_frame}. {_REMEDY}"
    return length_misfit(row, timeline.duration)


def window_misfit(row: Row, seconds: float) -> str | None:
    """Supervised training needs a window in the part of the video that is searched."""
    start, end = row.segment or (0, seconds)
    end = min(end, seconds)
    if any(max(first, start) < min(last, end) for first, last in row.windows):
        return None
    return (
        f"no window lies between {start:g} s and {end:g} s of {row.vid}. Correct the row's "
        "times or, for stored features, the config's clip_seconds."
    )
