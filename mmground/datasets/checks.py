"""Checks that a row's video or features belong to it, made before any training."""

from collections.abc import Iterable, Sequence

import numpy as np

from mmground.datasets.video_store import Clips, VideoStore
from mmground.datasets.widths import odd_widths
from mmground.errors import UserError
from mmground.io.timelines import read_timelines
from mmground.structures.misfits import length_misfit, video_misfit, window_misfit
from mmground.structures.rows import Row
from mmground.structures.timeline import lengths_differ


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


def _causes(found: Iterable[tuple[Row, str | None]]) -> dict[Row, str]:
    return {row: cause for row, cause in found if cause}


def find_unlearnable(rows: Sequence[Row], videos: VideoStore) -> dict[Row, str]:
    """The rows with no window in the stretch that their clips cover, each with the cause."""
    measured = videos.timeline if videos.front_end.reads_videos else videos.clips
    return _causes((row, window_misfit(row, measured(row).duration)) for row in rows)


def find_mismatches(rows: Sequence[Row], videos: VideoStore) -> dict[Row, str]:
    """The rows that do not fit their video or its stored features, each with the cause."""
    problems: dict[Row, str] = {}
    if videos.front_end.reads_stored_clips:
        _check_clip_length(videos.clips(row) for row in rows if row.duration)
        widths = {}
        for row in rows:
            clips = videos.clips(row)
            widths[row] = clips.features.shape[1]
            if cause := length_misfit(row, _covered(clips), slack=2 * clips.clip_seconds):
                problems[row] = cause
        for row, cause in odd_widths(widths).items():
            problems[row] = f"the features of {row.vid} {cause}"
    if videos.front_end.reads_videos:
        problems |= _causes((row, video_misfit(row, videos.timeline(row))) for row in rows)
    return problems


def find_damaged(rows: Sequence[Row], videos: VideoStore) -> dict[Row, str]:
    """The rows whose video does not decode to its end. The others' timelines get cached."""
    paths = {row.vid: videos.paths[row.vid] for row in rows if row.vid in videos.paths}
    _, failures = read_timelines(paths)
    return _causes((row, failures.get(row.vid)) for row in rows)
