"""Checks that a row's features belong to it, made before any training."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from mmground.datasets.video_store import VideoStore
from mmground.errors import UserError
from mmground.structures.rows import Row


def _differ(seconds: float, expected: float, slack: float) -> bool:
    return abs(seconds - expected) > max(slack, 0.15 * expected)


def check_clip_length(rows: Sequence[Row], videos: VideoStore) -> None:
    """Refuse a clip length that does not fit the durations: every time would be wrong."""
    timed = [videos.clips(row) for row in rows if row.duration]
    # The last clip may be short or left out, so a count only brackets the clip length.
    wrong = [
        c for c in timed if _differ(len(c.features) * c.clip_seconds, c.duration, c.clip_seconds)
    ]
    if len(wrong) > len(timed) / 2:
        implied = np.median([clips.duration / len(clips.features) for clips in timed])
        raise UserError(
            f"The config says that a clip lasts {timed[0].clip_seconds:g} s, but the durations and "
            f"the numbers of features give about {implied:.2f} s. Set clip_seconds to the spacing "
            "of your features, as in --cfg-options stored_features.clips.clip_seconds=2."
        )


def find_mismatches(rows: Sequence[Row], videos: VideoStore) -> dict[Row, str]:
    """The rows that do not fit their video or its features, each with the cause."""
    front_end, problems = videos.front_end, {}
    if front_end.reads_stored_clips:
        check_clip_length(rows, videos)
        widths = Counter(videos.clips(row).features.shape[1] for row in rows)
    for row in rows:
        if front_end.reads_videos:
            seconds, slack = videos.timeline(row).duration, 1.0
        elif front_end.reads_stored_clips:
            clips = videos.clips(row)
            seconds, slack = len(clips.features) * clips.clip_seconds, 2 * clips.clip_seconds
        else:
            continue
        if row.duration and _differ(seconds, row.duration, slack):
            problems[row] = f"{row.vid} lasts {seconds:.1f} s, but its row says {row.duration:g} s"
        elif row.segment and row.segment[0] >= seconds:
            problems[row] = f"the segment starts after {row.vid} ends, at {seconds:.1f} s"
        elif front_end.reads_stored_clips:
            width, usual = videos.clips(row).features.shape[1], widths.most_common(1)[0][0]
            if width != usual:
                problems[row] = f"the features of {row.vid} are {width} wide, the others {usual}"
    return problems
