"""``mmground check --ann``: what an annotation file holds, and all that is wrong with it."""

from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Any

from mmground.errors import VideoError
from mmground.io.annotations import Annotations, Fault, read_annotations
from mmground.io.annotations.videos import NearbyVideos
from mmground.io.locate import VideoNotFound
from mmground.structures.rows import Row
from mmground.structures.timeline import lengths_differ


def check_annotations(ann: str | Path) -> dict[str, Any]:
    """A JSON-ready report; docs/annotations.md describes its keys."""
    annotations = read_annotations(ann)
    rows = annotations.rows
    everything: list[Row | Fault] = [*rows, *annotations.faults]
    vids = list(dict.fromkeys(each.vid for each in everything if each.vid is not None))
    video_faults = _video_faults(annotations, vids)
    notes = annotations.notes
    if video_faults is None:
        notes = [*notes, "No videos lie beside the file, so none were checked."]
    return {
        "format": annotations.format,
        "queries": len(everything),
        "videos": len(vids),
        **Counter(each.kind for each in everything if each.kind),
        "with_windows": sum(bool(row.windows) for row in rows),
        "with_tubes": sum(bool(row.tube) for row in rows),
        "with_ratings": sum(bool(row.saliency_scores) for row in rows),
        "bad_rows": len(annotations.faults),
        "bad_videos": None if video_faults is None else len(video_faults),
        "mended": dict(annotations.mended),
        "notes": notes,
        "faults": [*map(str, annotations.faults), *(video_faults or [])],
    }


def _video_faults(annotations: Annotations, vids: list[str]) -> list[str] | None:
    """One line for each video that cannot be used; None if the file came without videos."""
    folder = annotations.path.parent
    videos = NearbyVideos(folder)
    paths, errors = {}, {}
    for vid in vids:
        try:
            paths[vid] = videos.finder.find(vid)
        except VideoError as error:
            errors[vid] = error.with_traceback(None)
    none_found = not paths and all(isinstance(each, VideoNotFound) for each in errors.values())
    if none_found and not (folder / "videos").is_dir():
        return None
    if paths:
        errors |= _unreadable(paths, videos, {row.vid: row.duration for row in annotations.rows})
    first_row = {row.vid: row.qid for row in reversed(annotations.rows)}
    return [
        str(Fault(annotations.path, f"video {vid!r}", str(errors[vid]), first_row.get(vid)))
        for vid in vids
        if vid in errors
    ]


def _unreadable(
    paths: dict[str, Path], videos: NearbyVideos, durations: dict[str, float | None]
) -> dict[str, VideoError]:
    from mmground.io.video import read_frames
    from mmground.progress import progress_bar

    errors = {}
    with progress_bar("Checking", len(paths), "videos") as bar:
        for vid, path in paths.items():
            try:
                # The reader follows the container's structure first, so it sees a cut-off file.
                with closing(read_frames(path)) as frames:
                    next(frames, None)
                if stated := durations.get(vid):
                    _check_duration(videos, vid, stated)
            except VideoError as error:
                errors[vid] = error.with_traceback(None)
            bar.update(1)
    return errors


def _check_duration(videos: NearbyVideos, vid: str, stated: float) -> None:
    def agrees(seconds: float) -> bool:
        return not lengths_differ(seconds, stated)

    seconds = videos.duration(vid, unless_claimed=agrees)
    if seconds is not None and not agrees(seconds):
        raise VideoError(
            f"it lasts {seconds:.1f} s, but its rows say {stated:g} s. "
            "Correct the duration, or supply the video that was labelled."
        )
