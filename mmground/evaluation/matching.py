"""Pairing predictions with rows, and saying what does not pair."""

from collections.abc import Iterable

import numpy as np

from mmground.io.annotations import Annotations
from mmground.io.locate import without_extension
from mmground.io.reports import report
from mmground.structures.rows import Prediction


def match_predictions(
    annotations: Annotations, predictions: Iterable[Prediction]
) -> list[Prediction | None]:
    """The answer to each of the rows; None where there is none that can be used."""
    known = {str(row.qid) for row in annotations.rows}
    known |= {str(fault.qid) for fault in annotations.faults if fault.qid is not None}
    answers: dict[str, Prediction | None] = {}
    duplicate, unknown, broken = [], [], []
    for prediction in predictions:
        key = str(prediction.qid)
        if key not in known:
            key = without_extension(key)  # HC-STVG's own files key by the video's file name.
        if key not in known:
            unknown.append(prediction.qid)
        elif key in answers:
            duplicate.append(prediction.qid)
        elif _is_finite(prediction):
            answers[key] = prediction
        else:
            answers[key] = None
            broken.append(prediction.qid)
    missing = [row.qid for row in annotations.rows if str(row.qid) not in answers]
    report("Bad annotation rows, counted as misses", annotations.faults, one_a_line=True)
    report("Missing predictions, counted as misses", missing)
    report("Predictions with NaN or infinity, counted as misses", broken)
    report("Duplicate prediction ids, of which the first counts", duplicate)
    report("Unknown prediction ids, ignored", unknown)
    return [answers.get(str(row.qid)) for row in annotations.rows]


def _is_finite(prediction: Prediction) -> bool:
    boxes = prediction.tube.boxes if prediction.tube else None
    arrays = (prediction.windows, prediction.saliency_scores, boxes)
    return all(array is None or np.isfinite(array).all() for array in arrays)
