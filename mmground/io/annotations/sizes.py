"""Keeping labelled boxes in the pixels of the video at hand, which may have been resized since."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from mmground.io.annotations.records import Annotations, Fault
from mmground.io.annotations.videos import NearbyVideos, Picture
from mmground.structures.rows import Row, Size, Tube

#: Resizing rounds each side, often to a multiple of 16.
_SHAPE_TOLERANCE = 0.03


def lies_outside(tube: Tube, size: Size) -> bool:
    """Whether boxes are too far past the right or bottom edge to be in this picture's pixels.

    Labels may leave the picture, as MOTChallenge's do for someone who is partly out of it.
    """
    corners = tube.boxes.reshape(-1, 2, 2) / size
    if not len(corners):
        return False
    return bool(corners[:, 0].max() > 1.1 or np.median(corners[:, 1].max(axis=1)) > 1.25)


def fit_to_videos(
    annotations: Annotations, videos: NearbyVideos, places: Mapping[str, str]
) -> None:
    """Rescale the rows that state a size. Those whose boxes cannot be placed become faults.

    Args:
        places: Where in the file each qid stands.
    """
    wanted = dict.fromkeys(row.vid for row in annotations.rows if row.size or row.tube)
    pictures = {vid: picture for vid in wanted if (picture := videos.picture(vid))}
    # One row that shows it speaks for the others on the same video.
    overflowing = {
        row.vid: row.qid
        for row in annotations.rows
        if row.tube and not row.size and row.vid in pictures
        if lies_outside(row.tube, pictures[row.vid].shown)
    }
    rows, annotations.rows = annotations.rows, []
    for row in rows:
        picture = pictures.get(row.vid)
        if picture and (problem := _problem(row, picture, overflowing.get(row.vid))):
            place = places[str(row.qid)]
            fault = Fault(annotations.path, place, problem, row.qid, row.vid, row.kind)
            annotations.faults.append(fault)
            continue
        if picture and row.size and row.size != picture.shown:
            annotations.mended["tubes_rescaled"] += row.tube is not None
            tube = row.tube and row.tube.rescaled(row.size, picture.shown)
            row = replace(row, size=picture.shown, tube=tube)
        annotations.rows.append(row)


def _problem(row: Row, picture: Picture, overflowing_qid: int | str | None) -> str | None:
    if row.tube is None:
        return None
    found = "{:g}x{:g}".format(*picture.shown)
    if row.size and not any(_same_shape(row.size, size) for size in picture):
        return (
            "the boxes were drawn on a {:g}x{:g} picture, ".format(*row.size)
            + f"but the video is {found}, so it was cropped, padded, stretched or turned. Supply "
            "the video that was labelled, or a copy of the same shape."
        )
    if not row.size and overflowing_qid is not None:
        return (
            f"the boxes of qid {overflowing_qid} lie well outside this video's {found} picture; "
            "it may have been resized. Add the width and height that were labelled to its rows."
        )
    return None


def _same_shape(first: Size, second: Size) -> bool:
    return abs(first[0] * second[1] / (first[1] * second[0]) - 1) <= _SHAPE_TOLERANCE
