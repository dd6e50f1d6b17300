"""HC-STVG, versions 1 and 2: one sentence and one tube for each video."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from mmground.io.annotations import values
from mmground.io.annotations.records import Annotations, Entry
from mmground.io.annotations.text import json_members
from mmground.io.annotations.videos import NearbyVideos
from mmground.io.locate import without_extension
from mmground.structures.geometry import clip_boxes, xywh_to_xyxy
from mmground.structures.rows import Tube

# How far ed_time is from the last box in the published files.
_END_TIME_ERROR_FRAMES = 10


def read(annotations: Annotations, labels: bool) -> Iterator[Entry]:
    videos = NearbyVideos(annotations.path.parent)
    for name, video in json_members(annotations.path):
        vid = without_extension(str(name))
        entry = Entry(f"video {values.shown(name)}", {"qid": vid, "vid": vid, "query": video})
        if isinstance(video, dict):
            entry.fields["query"] = video.get("English", video.get("caption"))
            entry.fields |= _picture_size(video)
            if labels and ("bbox" in video or "st_frame" in video):
                with entry.checking():
                    tube = _tube(video, annotations.mended)
                    entry.fields["tube"] = vars(tube)
                    fps = videos.frame_rate(str(name))
                    if fps and video.get("img_num"):
                        # So that a video with another number of frames is noticed.
                        entry.fields["duration"] = (
                            values.as_count(video["img_num"], "img_num") / fps
                        )
                    if fps is None and (fps := _implied_rate(video, tube)):
                        annotations.mended["frame_rates_estimated"] += 1
                    if fps:
                        window = tube.start_frame / fps, tube.end_frame / fps
                        entry.fields["relevant_windows"] = [window]
        yield entry


def _tube(video: dict[str, Any], mended: Counter[str]) -> Tube:
    sized = values.as_boxes(video.get("bbox"), "bbox")
    first = values.as_count(video.get("st_frame"), "st_frame")  # Counts from 1.
    start = max(first - 1, 0)
    if video.get("img_size") is not None:
        values.as_array(video["img_size"], "img_size", "[height, width]", (2,), (3,))
    size = values.as_size(_picture_size(video)) or (np.inf, np.inf)
    if video.get("img_num") is not None:
        room = values.as_count(video["img_num"], "img_num") - start
        if room <= 0:
            raise values.BadValue(
                f"st_frame is {first}, but img_num is {video['img_num']}. Correct one of them."
            )
        mended["ends_clipped"] += len(sized) > room
        sized = sized[:room]
    corners = xywh_to_xyxy(sized)
    boxes = clip_boxes(corners, *size)
    mended["starts_clipped"] += first == 0
    mended["boxes_flipped"] += int((sized[:, 2:] < 0).any(axis=1).sum())
    mended["boxes_clipped"] += int((boxes != corners).any(axis=1).sum())
    return Tube(start, boxes)


def _picture_size(video: dict[str, Any]) -> dict[str, Any]:
    """As the row format's fields. Version 2 gives a list, height first."""
    stated = video.get("img_size")
    if isinstance(stated, list) and len(stated) in (2, 3):
        return {"height": stated[0], "width": stated[1]}
    return {side: video.get(side) for side in ("width", "height")}


def _implied_rate(video: dict[str, Any], tube: Tube) -> float | None:
    """Frames a second from the labels' own times, by whichever end errs less."""
    pairs = [(tube.end_frame, "ed_time"), (tube.start_frame, "st_time")]
    # st_time is off by a frame at most, but that error grows on the way to the tube's end.
    if tube.start_frame * _END_TIME_ERROR_FRAMES > tube.end_frame:
        pairs.reverse()
    for frame, key in pairs:
        if frame and video.get(key):
            return frame / values.as_positive(video[key], key)
    return None
