"""HOTA of the tracker on MOTChallenge sequences, scored by TrackEval (pip install trackeval).

Each sequence is a folder with det.txt, gt.txt and seqinfo.ini. The tracker sees boxes alone.
"matched" scores the detections that got an id; "filled" also interpolates each track linearly
across its gaps, as tubelets do. Only the searched frames are scored.
"""

import argparse
import configparser
import json
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np

from mmground.extractors.trackers import BoTSORT
from mmground.io.mot import MotRows, read_mot
from mmground.structures.detections import Detections
from mmground.structures.geometry import box_iou


def detections_on(rows: MotRows, frames: Sequence[int]) -> list[Detections]:
    every = Detections(rows.boxes, rows.scores, rows.classes, np.empty((len(rows.boxes), 0)))
    return [every[rows.frames == frame] for frame in frames]


def hota(truth: MotRows, frames: range, boxes: list[np.ndarray], ids: list[np.ndarray]) -> float:
    """In percent, over ``frames``. Rows of the truth with 0 in column 7 are left out."""
    with redirect_stdout(sys.stderr):  # It prints notes on import.
        from trackeval.metrics import HOTA

    counted = [(truth.frames == frame) & (truth.scores > 0) for frame in frames]
    data: dict[str, object] = {
        "similarity_scores": [
            box_iou(truth.boxes[rows, None], part[own >= 0])
            for rows, part, own in zip(counted, boxes, ids, strict=True)
        ]
    }
    sides = {
        "gt": [truth.identities[rows] for rows in counted],
        "tracker": [own[own >= 0] for own in ids],
    }
    for side, parts in sides.items():
        distinct = np.unique(np.concatenate(parts))
        data[f"{side}_ids"] = [np.searchsorted(distinct, part) for part in parts]
        data[f"num_{side}_ids"] = len(distinct)
        data[f"num_{side}_dets"] = sum(map(len, parts))
    return 100 * float(HOTA().eval_sequence(data)["HOTA"].mean())


def fill_gaps(
    boxes: list[np.ndarray], ids: list[np.ndarray]
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    steps = np.repeat(np.arange(len(ids)), [len(own) for own in ids])
    all_boxes, all_ids = np.concatenate(boxes), np.concatenate(ids)
    filled = np.full((len(ids), all_ids.max() + 1, 4), np.nan)
    for track in range(filled.shape[1]):
        seen = all_ids == track
        for side, values in enumerate(all_boxes[seen].T):
            filled[:, track, side] = np.interp(range(len(ids)), steps[seen], values, np.nan, np.nan)
    present = [np.flatnonzero(np.isfinite(step[:, 0])) for step in filled]
    return [step[own] for step, own in zip(filled, present, strict=True)], present


def read_sequence(folder: Path) -> tuple[MotRows, MotRows, int, float]:
    """The truth, the detections, the number of frames and the frame rate."""
    info = configparser.ConfigParser()
    info.read(folder / "seqinfo.ini")
    length, rate = info.getint("Sequence", "seqLength"), info.getfloat("Sequence", "frameRate")
    return read_mot(folder / "gt.txt"), read_mot(folder / "det.txt"), length, rate


def score_sequence(folder: Path, step: int) -> np.ndarray:
    """Matched and filled HOTA. A short sequence's varies with the first frame, so each is tried."""
    truth, rows, length, rate = read_sequence(folder)
    scores = []
    for first in range(step):
        frames = range(first, length, step)
        found = detections_on(rows, frames)
        tracks = [part.boxes for part in found], BoTSORT().link(found, np.array(frames) / rate)
        scores.append([hota(truth, frames, *tracks), hota(truth, frames, *fill_gaps(*tracks))])
    return np.mean(scores, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of sequences")
    folders = sorted(path.parent for path in parser.parse_args().data.glob("*/gt.txt"))
    for step in (1, 5):
        scores = {folder.name: score_sequence(folder, step) for folder in folders}
        scores["mean"] = np.mean(list(scores.values()), axis=0)
        for column, kind in enumerate(("matched", "filled")):
            figures = {name: round(pair[column], 1) for name, pair in scores.items()}
            print(json.dumps({"frame_step": step, "boxes": kind} | figures))


if __name__ == "__main__":
    main()
