"""``mmground score``: the metrics of a predictions file."""

import sys
from pathlib import Path

from mmground.errors import UserError
from mmground.evaluation import score_predictions
from mmground.io.annotations import read_annotations
from mmground.io.locate import without_extension
from mmground.io.predictions import read_predictions


def score(ann: str | Path, pred: str | Path) -> dict[str, float]:
    """Percentages by metric name. What was mended, missed or ignored goes to standard error."""
    annotations = read_annotations(ann)
    predictions = read_predictions(pred)
    known = {without_extension(str(row.qid)) for row in annotations.rows}
    if known and not any(without_extension(str(each.qid)) in known for each in predictions):
        raise UserError(
            f"No qid in {pred} is that of a usable row in {ann}: the first are "
            f"{predictions[0].qid!r} and {annotations.rows[0].qid!r}. "
            "Give the annotation file that the predictions were made for."
        )
    repairs = [f"{name.replace('_', ' ')}: {count:,}" for name, count in annotations.mended.items()]
    for note in (*annotations.notes, *repairs):
        print(f"{ann}: {note}", file=sys.stderr)
    return score_predictions(annotations, predictions)
