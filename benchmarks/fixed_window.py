"""Scores of one window for every sentence: the floor for a moment retriever on a data folder.

The window is chosen on train.jsonl and scored on val.jsonl. Rows need a duration.
"""

import argparse
import json
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from mmground.evaluation import score_predictions
from mmground.io.annotations import read_annotations
from mmground.structures.geometry import span_iou
from mmground.structures.rows import Prediction, Row


def place(window: np.ndarray, rows: Sequence[Row], unit: str) -> np.ndarray:
    """(..., 1, 2) windows to (..., rows, 2) seconds."""
    durations = np.array([[row.duration] for row in rows], float)
    return np.minimum(window, durations) if unit == "seconds" else window * durations


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data
    train, val = (read_annotations(folder / f"{name}.jsonl") for name in ("train", "val"))
    wanted = np.array([row.windows[0] for row in train.rows])
    for unit, end in (("fractions", 1), ("seconds", wanted.max())):
        grid = np.array(list(combinations(np.linspace(0, end, 101), 2)))
        overlap = span_iou(place(grid[:, None], train.rows, unit), wanted)
        for goal, merit in (("R1@0.5", overlap >= 0.5), ("mIoU", overlap)):
            best = grid[merit.mean(1).argmax()]
            answers = [
                Prediction(row.qid, np.array([[*window, 1]]))
                for row, window in zip(val.rows, place(best, val.rows, unit), strict=True)
            ]
            chosen = {"chosen by": goal, unit: best.round(2).tolist()}
            print(json.dumps(chosen | score_predictions(val, answers)))


if __name__ == "__main__":
    main()
