"""Turning a reader's entries into checked rows. Every format passes through here."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from mmground.io.annotations import values
from mmground.io.annotations.records import Annotations, Entry, Fault
from mmground.io.annotations.sizes import fit_to_videos
from mmground.io.annotations.values import BadValue
from mmground.io.annotations.videos import NearbyVideos
from mmground.structures.rows import Row, Span, Tube

KINDS = ("declarative", "interrogative")
MAX_RATINGS = 2_000_000

T = TypeVar("T")


def collect(entries: Iterable[Entry], into: Annotations, labels: bool) -> None:
    """Add each entry to the rows or to the faults."""
    videos = NearbyVideos(into.path.parent)
    places: dict[str, str] = {}
    sentences: Counter[str] = Counter()
    for entry in entries:
        fields, problems = entry.fields, [entry.problem] if entry.problem else []
        # These are kept even if the row is bad, so that scoring can count it as a miss.
        vid = _attempt(_vid, fields.get("vid"), problems)
        kind = _attempt(_kind, fields.get("kind"), problems)
        qid = _attempt(_qid, fields.get("qid"), problems)
        if vid is not None:
            if _absent(fields.get("qid")):
                qid = f"{vid}_{sentences[vid]}"
            sentences[vid] += 1
        if qid is not None and str(qid) in places:
            problems.append(f"{places[str(qid)]} has the same qid. Give each row its own.")
        elif qid is not None:
            places[str(qid)] = entry.where

        if not problems and qid is not None and vid is not None:
            try:
                repairs: list[str] = []
                row = _row(qid, vid, kind, fields, repairs)
                into.rows.append(_with_labels(row, fields, videos, repairs) if labels else row)
                into.mended.update(repairs)
            except BadValue as error:
                problems.append(str(error))
        if problems:
            into.faults.append(Fault(into.path, entry.where, problems[0], qid, vid, kind))
    fit_to_videos(into, videos, places)


def _attempt(check: Callable[[Any], T], value: Any, problems: list[str]) -> T | None:
    try:
        return check(value)
    except BadValue as error:
        problems.append(str(error))
        return None


def _absent(value: Any) -> bool:
    return value is None or value in ("", [])


def _vid(value: Any) -> str:
    return str(values.as_id(value, "vid"))


def _qid(value: Any) -> int | str | None:
    return None if _absent(value) else values.as_id(value, "qid")


def _kind(value: Any) -> str | None:
    if _absent(value):
        return None
    for kind in KINDS:
        if isinstance(value, str) and value.strip().lower() == kind:
            return kind
    raise BadValue(f"kind is {values.shown(value)}. Give {' or '.join(KINDS)}, or leave it out.")


def _row(
    qid: int | str, vid: str, kind: str | None, fields: dict[str, Any], repairs: list[str]
) -> Row:
    query = values.as_query(fields.get("query"))
    duration = segment = None
    if not _absent(fields.get("duration")):
        duration = values.as_positive(fields["duration"], "duration")
    if not _absent(fields.get("segment")):
        stated = values.as_span(fields["segment"], "segment")
        segment = _clipped(stated, "segment", duration)
        repairs += ["segments_clipped"] * (segment != stated)
    size = None
    with suppress(BadValue):  # Only boxes need it, so it is judged with them.
        size = values.as_size(fields)
    return Row(qid, query, vid, duration, segment, kind, size=size)


def _with_labels(row: Row, fields: dict[str, Any], videos: NearbyVideos, repairs: list[str]) -> Row:
    stated, tube = _windows(fields.get("relevant_windows")), _tube(fields.get("tube"))
    if tube:
        values.as_size(fields)
    duration = row.duration
    if duration is None and stated and tube is None:  # A tube's frames are its own measure.
        last = max(end for _, end in stated)
        duration = videos.duration(row.vid, unless_claimed=lambda seconds: seconds >= last)
    windows = tuple(_clipped(window, "the window", duration) for window in stated)
    repairs += ["ends_clipped" for old, new in zip(stated, windows, strict=True) if old != new]
    clip_ids, ratings = _saliency(fields, row.duration or 0)
    return replace(
        row, windows=windows, tube=tube, relevant_clip_ids=clip_ids, saliency_scores=ratings
    )


def _clipped(span: Span, name: str, duration: float | None) -> Span:
    start, end = span
    if duration is None or end <= duration:
        return span
    if start >= duration:
        raise BadValue(
            f"{name} starts at {start:g} s, but the video ends at {duration:g} s. "
            "Correct the times, which are seconds, or the duration."
        )
    return start, duration


def _windows(value: Any) -> list[Span]:
    if _absent(value):
        return []
    windows = values.as_list(value, "relevant_windows")
    if not isinstance(windows[0], list | tuple):  # One window, without the outer brackets.
        windows = [windows]
    return [values.as_span(window, "the window") for window in windows]


def _tube(value: Any) -> Tube | None:
    if _absent(value):
        return None
    tube = values.as_tube(value, "tube")
    backwards = np.flatnonzero((tube.boxes[:, 2:] < tube.boxes[:, :2]).any(axis=1))
    if len(backwards):
        raise BadValue(
            f"the box of frame {tube.start_frame + backwards[0]} is "
            f"{tube.boxes[backwards[0]].tolist()}. Give corners, [x1, y1, x2, y2], not a size."
        )
    return tube


def _saliency(
    fields: dict[str, Any], duration: float
) -> tuple[tuple[int, ...], tuple[tuple[float, ...], ...]]:
    if _absent(fields.get("saliency_scores")):
        return (), ()
    wanted = "a list of different clip numbers, counted from 0"
    ids = values.as_array(fields.get("relevant_clip_ids"), "relevant_clip_ids", wanted, (-1,))
    given = tuple(ids.tolist())
    clip_ids = tuple(map(int, given))
    in_range = not given or 0 <= min(given) <= max(given) <= values.MAX_SECONDS
    if clip_ids != given or len(set(clip_ids)) != len(ids) or not in_range:
        raise BadValue(f"relevant_clip_ids is {values.shown(ids.tolist())}. Give {wanted}.")
    wanted = f"equally many ratings for each of the {len(ids)} relevant_clip_ids"
    shapes = (len(ids),), (len(ids), -1)
    ratings = values.as_array(fields["saliency_scores"], "saliency_scores", wanted, *shapes)
    if not 0 < ratings.size <= 100 * len(ids):
        raise BadValue("saliency_scores must hold from 1 to 100 ratings for each clip.")
    # Scoring lays out a rating for every clip of the video, rated or not.
    if max(*clip_ids, duration / 2) * ratings.size / len(ids) > MAX_RATINGS:
        raise BadValue(
            f"the video's clips times their annotators are over {MAX_RATINGS:,}. "
            "Correct relevant_clip_ids, which count 2 s clips, or the duration."
        )
    return clip_ids, tuple(zip(*ratings.reshape(len(ids), -1).T.tolist(), strict=True))
