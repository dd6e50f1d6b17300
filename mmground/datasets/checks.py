"""Checks that a row's video or features belong to it, made before any training."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from mmground.datasets.video_store import Clips, VideoStore
from mmground.errors import UserError
from mmground.structures.rows import Row
from mmground.structures.timeline import Timeline, lengths_differ

# Annotations often run a few frames past the end, as decoders count differently.
_SPARE_FRAMES = 12


def _covered(clips: Clips) -> float:
    return len(clips.features) * clips.clip_seconds


def _check_clip_length(timed: Iterable[Clips]) -> None:
    """Refuse a clip length that does not fit the durations: every time would be wrong."""
    wrong, spacings = 0, []
    for clips in timed:
        wrong += lengths_differ(_covered(clips), clips.duration, slack=clips.clip_seconds)
        spacings.append(clips.duration / len(clips.features))
    if wrong > len(spacings) / 2:
        implied = np.median(spacings)
        raise UserError(
            f"The config says that a clip lasts {clips.clip_seconds:g} s, but the durations and "
            f"the numbers of features give about {implied:.2f} s. Set clip_seconds to the spacing "
            "of your features, as in --cfg-options stored_features.clips.clip_seconds=2."
        )


def _length_problem(row: Row, seconds: float, slack: float = 1.0) -> str | None:
    if row.duration and lengths_differ(seconds, row.duration, slack):
        return f"{row.vid} lasts {seconds:.1f} s, but its row says {row.duration:g} s"
    if row.segment and row.segment[0] >= seconds:
        return f"the segment starts after {row.vid} ends, at {seconds:.1f} s"
    return None


def _video_problem(row: Row, timeline: Timeline) -> str | None:
    if row.tube and row.tube.end_frame > timeline.frame_count + _SPARE_FRAMES:
        return f"{row.vid} has {timeline.frame_count} frames, but boxes up to {row.tube.end_frame}"
    return _length_problem(row, timeline.duration)


def _feature_problem(row: Row, clips: Clips, usual_width: int) -> str | None:
    if (width := clips.features.shape[1]) != usual_width:
        return f"the features of {row.vid} are {width} wide, the others {usual_width}"
    return _length_problem(row, _covered(clips), slack=2 * clips.clip_seconds)


def find_unlearnable(rows: Sequence[Row], videos: VideoStore) -> dict[Row, str]:
    """The rows with no window in the stretch that their clips cover, each with the cause."""
    problems = {}
    for row in rows:
        start, end = row.segment or (0, np.inf)
        end = min(end, videos.clips(row).duration)
        if not any(max(first, start) < min(last, end) for first, last in row.windows):
            problems[row] = (
                f"no window lies between {start:g} s and {end:g} s of {row.vid}. Correct the row's "
                "times or, for stored features, the config's clip_seconds."
            )
    return problems


def find_mismatches(rows: Sequence[Row], videos: VideoStore) -> dict[Row, str]:
    """The rows that do not fit their video or its stored features, each with the cause."""
    problems: list[tuple[Row, str | None]] = []
    if videos.front_end.reads_stored_clips and rows:
        _check_clip_length(videos.clips(row) for row in rows if row.duration)
        widths = Counter(videos.clips(row).features.shape[1] for row in rows)
        usual = widths.most_common(1)[0][0]
        problems += [(row, _feature_problem(row, videos.clips(row), usual)) for row in rows]
    if videos.front_end.reads_videos:
        problems += [(row, _video_problem(row, videos.timeline(row))) for row in rows]
    return {row: problem for row, problem in problems if problem}
