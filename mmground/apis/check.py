"""``mmground check --ann``: what an annotation file holds, and all that is wrong with it."""

import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mmground.errors import VideoError
from mmground.io.annotations import Annotations, Fault, read_annotations
from mmground.io.locate import VideoFinder, VideoNotFound
from mmground.structures.misfits import video_misfit, window_misfit
from mmground.structures.rows import Row
from mmground.structures.timeline import Timeline


def check_annotations(ann: str | Path) -> dict[str, Any]:
    """A JSON-ready report; docs/annotations.md describes its keys."""
    annotations = read_annotations(ann)
    rows = annotations.rows
    everything: list[Row | Fault] = [*rows, *annotations.faults]
    vids = list(dict.fromkeys(each.vid for each in everything if each.vid is not None))
    checked = _check_videos(annotations.path.parent, vids)
    timelines, failures = checked or ({}, {})
    first_row = {row.vid: row.qid for row in reversed(rows)}
    for row in reversed(rows):
        if row.vid in timelines and (cause := video_misfit(row, timelines[row.vid])):
            failures[row.vid], first_row[row.vid] = cause, row.qid
    video_faults = [
        Fault(annotations.path, f"video {vid!r}", failures[vid], first_row.get(vid))
        for vid in vids
        if vid in failures
    ]
    row_faults = [*annotations.faults, *_unlearnable(annotations, timelines)]
    notes = annotations.notes
    if checked is None:
        notes = [*notes, "No videos lie beside the file, so none were checked."]
    return {
        "format": annotations.format,
        "queries": len(everything),
        "videos": len(vids),
        **Counter(each.kind for each in everything if each.kind),
        "with_windows": sum(bool(row.windows) for row in rows),
        "with_tubes": sum(bool(row.tube) for row in rows),
        "with_ratings": sum(bool(row.saliency_scores) for row in rows),
        "bad_rows": len(row_faults),
        "bad_videos": None if checked is None else len(video_faults),
        "mended": dict(annotations.mended),
        "notes": notes,
        "faults": [str(fault) for fault in (*row_faults, *video_faults)],
    }


def _check_videos(
    folder: Path, vids: list[str]
) -> tuple[dict[str, Timeline], dict[str, str]] | None:
    """The sound videos' timelines, and the others' faults; None if the file came without videos."""
    finder = VideoFinder(folder)
    paths, errors = {}, {}
    for vid in vids:
        try:
            paths[vid] = finder.find(vid)
        except VideoError as error:
            errors[vid] = error.with_traceback(None)
    none_found = not paths and all(isinstance(each, VideoNotFound) for each in errors.values())
    if none_found and not (folder / "videos").is_dir():
        return None
    from mmground.io.timelines import read_timelines

    timelines, failures = read_timelines(paths)
    return timelines, failures | {vid: str(error) for vid, error in errors.items()}


def _unlearnable(annotations: Annotations, timelines: dict[str, Timeline]) -> Iterator[Fault]:
    for row in annotations.rows:
        seconds = timelines[row.vid].duration if row.vid in timelines else math.inf
        if row.windows and (cause := window_misfit(row, seconds)):
            yield Fault(annotations.path, f"video {row.vid!r}", cause, row.qid)
