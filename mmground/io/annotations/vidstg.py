"""VidSTG's sentences, with the boxes of VidOR's files."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mmground.errors import UserError
from mmground.io.annotations import values
from mmground.io.annotations.records import Annotations, Entry
from mmground.io.annotations.text import json_members
from mmground.io.annotations.values import BadValue
from mmground.io.locate import walk_files

_KINDS = {"captions": "declarative", "questions": "interrogative"}

_Target = tuple[int, int, int]  # The object's tid, and the half-open run of frames.


def read(annotations: Annotations, labels: bool) -> Iterator[Entry]:
    folder = annotations.path.parent / "vidor"
    box_files = _box_files(folder) if labels else {}
    entries = _sentences(annotations.path, labels)
    if box_files:
        entries = _with_tubes(list(entries), box_files)
    boxless = 0
    for entry in entries:
        boxless += "relevant_windows" in entry.fields and entry.fields["vid"] not in box_files
        yield entry
    if boxless:
        annotations.notes.append(
            f"{boxless:,} rows have an interval but no boxes. For vIoU, unpack VidOR's annotation "
            f"files, <vid>.json, anywhere under {folder}."
        )


def _sentences(path: Path, labels: bool) -> Iterator[Entry]:
    for number, (_, relation) in enumerate(json_members(path), 1):
        shared = Entry(f"relation {number}")
        sentences = []
        with shared.checking():
            values.as_object(relation, "the relation")
            for key in _KINDS:
                listed = values.as_list(relation.get(key) or [], key)
                sentences += [(key, *each) for each in enumerate(listed, 1)]
            _read_relation(relation, labels, shared.fields)
        if shared.problem and not sentences:
            yield shared
        for key, index, sentence in sentences:
            where = f"{shared.where}, {key.removesuffix('s')} {index}"
            entry = Entry(where, {**shared.fields, "kind": _KINDS[key]}, shared.problem)
            if isinstance(sentence, dict):
                entry.fields["query"] = sentence.get("description")
                entry.fields["target_id"] = sentence.get("target_id")
            yield entry


def _read_relation(relation: dict[str, Any], labels: bool, fields: dict[str, Any]) -> None:
    fields["vid"] = str(values.as_id(relation.get("vid"), "vid"))
    fields |= {side: relation.get(side) for side in ("width", "height")}
    fps = values.as_positive(relation.get("fps"), "fps")
    frame_count = values.MAX_COUNT
    if "frame_count" in relation:
        frame_count = values.as_count(relation["frame_count"], "frame_count")
        fields["duration"] = frame_count / fps
    if "used_segment" in relation:
        begin, last = _frames(relation, "used_segment")  # Its end_fid is inclusive.
        fields["segment"] = begin / fps, (last + 1) / fps
    if labels and relation.get("temporal_gt") is not None:
        begin, end = _frames(relation, "temporal_gt")  # Its end_fid is exclusive.
        fields["relevant_windows"] = [(begin / fps, end / fps)]
        fields["frames"] = begin, min(end, frame_count)


def _frames(relation: dict[str, Any], key: str) -> tuple[int, int]:
    run = values.as_object(relation[key], key)
    return (
        values.as_count(run.get("begin_fid"), f"{key}'s begin_fid"),
        values.as_count(run.get("end_fid"), f"{key}'s end_fid"),
    )


def _box_files(folder: Path) -> dict[str, Path]:
    return {
        name.removesuffix(".json"): Path(parent, name)
        for parent, _, names in walk_files(folder)
        for name in names
        if name.endswith(".json")
    }


def _with_tubes(entries: list[Entry], box_files: dict[str, Path]) -> Iterator[Entry]:
    """A video's relations are scattered; its box file is parsed once, and then let go."""
    wanted: dict[str, dict[_Target, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for entry in entries:
        fields = entry.fields
        begin, end = fields.get("frames", (0, 0))
        if not entry.problem and begin < end and fields["vid"] in box_files:
            with entry.checking():
                tid = values.as_count(fields.get("target_id"), "target_id")
                wanted[fields["vid"]][tid, begin, end].append(entry)
    for vid, targets in wanted.items():
        video = Entry(vid)
        with video.checking():
            trajectories = _trajectories(box_files[vid])
        for target, sharers in targets.items():
            found = Entry(vid, problem=video.problem)
            if not found.problem:
                with found.checking():
                    boxes = _boxes(trajectories, target, box_files[vid])
                    found.fields["tube"] = {"start_frame": target[1], "boxes": boxes}
            for entry in sharers:
                entry.fields.update(found.fields)
                entry.problem = found.problem
    return iter(entries)


def _trajectories(path: Path) -> list[Any]:
    try:
        found = next((value for key, value in json_members(path) if key == "trajectories"), None)
    except UserError as error:
        raise BadValue(str(error)) from None
    return values.as_list(found, f"trajectories in {path}")


def _boxes(trajectories: list[Any], target: _Target, path: Path) -> np.ndarray:
    tid, begin, end = target
    corners = []
    for frame in range(begin, end):
        try:
            box = next(each["bbox"] for each in trajectories[frame] if each["tid"] == tid)
            corners.append((box["xmin"], box["ymin"], box["xmax"], box["ymax"]))
        except (StopIteration, LookupError, TypeError):
            raise BadValue(
                f"{path} has no box for target_id {tid} in frame {frame}. "
                "Correct the target or the interval, or fetch that file again."
            ) from None
    return values.as_boxes(corners, f"a bbox in {path}").astype(np.float32)
