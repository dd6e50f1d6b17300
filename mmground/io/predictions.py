"""The predictions file: JSON Lines, one answer to each row."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from mmground.errors import UserError
from mmground.io.annotations import Fault, values
from mmground.io.annotations.text import json_rows
from mmground.io.atomic import atomic_path
from mmground.io.reports import report
from mmground.structures.rows import Prediction, Row

_ANSWERS = ("pred_relevant_windows", "pred_saliency_scores", "pred_tube")


def prediction_to_json(prediction: Prediction, row: Row | None = None) -> dict[str, Any]:
    """One line of the file. With ``row`` it is also a line of a QVHighlights submission.

    Only a tube model's line has ``pred_tube``, which is null when it found nothing.
    """
    line: dict[str, Any] = {"qid": prediction.qid}
    if row is not None:
        line.update(qid=row.qid, query=row.query, vid=row.vid)
    line["pred_relevant_windows"] = prediction.windows.tolist()
    if prediction.saliency_scores is not None:
        line["pred_saliency_scores"] = prediction.saliency_scores.tolist()
    if prediction.tube is not None:
        line["pred_tube"] = {
            "start_frame": int(prediction.tube.start_frame),
            "boxes": prediction.tube.boxes.astype(np.float64).round(2).tolist(),
        }
        if size := prediction.size or (row and row.size):
            line["pred_tube"].update(width=round(size[0]), height=round(size[1]))
    elif prediction.seeks_tube:
        line["pred_tube"] = None
    return line


def write_predictions(
    path: str | Path, predictions: Iterable[Prediction], rows: Iterable[Row] = ()
) -> None:
    """Write the whole file or leave the old one. ``rows`` are matched to predictions by qid."""
    by_id = {str(row.qid): row for row in rows}
    try:
        with atomic_path(path) as partial, partial.open("w", encoding="utf-8") as file:
            for prediction in predictions:
                line = prediction_to_json(prediction, by_id.get(str(prediction.qid)))
                file.write(json.dumps(line) + "\n")
    except OSError as error:
        raise UserError(
            f"{path} cannot be written: {error.strerror}. Give a file in a folder with free space "
            "that you may write to."
        ) from error


def read_predictions(path: str | Path) -> list[Prediction]:
    """Every usable line, in order. The others are named on standard error and left out."""
    path = Path(path)
    predictions, faults = [], []
    for entry in json_rows(path):
        if not entry.problem:
            with entry.checking():
                predictions.append(_prediction(entry.fields))
        if entry.problem:
            faults.append(Fault(path, entry.where, entry.problem))
    if not predictions:
        cause = f" The first fault: {faults[0]}" if faults else " Give the file that a run wrote."
        raise UserError(f"{path} holds no usable predictions.{cause}")
    report("Predictions that cannot be read, left out", faults, one_a_line=True)
    return predictions


def _prediction(line: dict[str, Any]) -> Prediction:
    qid = values.as_id(line.get("qid"), "qid")
    if not any(key in line for key in _ANSWERS):
        raise values.BadValue(f"the row has no answer. Give one of {', '.join(_ANSWERS)}.")
    windows, saliency, tube = map(line.get, _ANSWERS)
    if saliency is not None:
        saliency = values.as_array(saliency, _ANSWERS[1], "one number for each clip", (-1,))
    if tube is None or _is_empty(tube):
        return Prediction(qid, _windows(windows), saliency, seeks_tube="pred_tube" in line)
    boxes, size = values.as_tube(tube, "pred_tube"), values.as_size(tube)
    return Prediction(qid, _windows(windows), saliency, boxes, seeks_tube=True, size=size)


def _is_empty(tube: Any) -> bool:
    return isinstance(tube, dict) and tube.get("boxes") == []


def _windows(value: Any) -> np.ndarray:
    if value is None or value == []:
        return np.zeros((0, 3))
    wanted = "a list of [start, end, score]"
    windows = values.as_array(value, "pred_relevant_windows", wanted, (-1, 3), (-1, 2))
    # Windows without scores keep their order.
    return windows if windows.shape[1] == 3 else np.pad(windows, ((0, 0), (0, 1)))
