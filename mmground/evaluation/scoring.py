"""Every metric that an annotation file and its predictions support."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mmground.errors import UserError
from mmground.evaluation import highlights, moments
from mmground.evaluation.matching import match_predictions
from mmground.evaluation.tubes import tube_iou
from mmground.io.annotations import Annotations
from mmground.io.annotations.sizes import lies_outside
from mmground.io.annotations.validation import KINDS
from mmground.io.reports import report
from mmground.structures.rows import Prediction, Row, Span

_RECALL_THRESHOLDS = (0.1, 0.3, 0.5, 0.7)
_TUBE_THRESHOLDS = (0.1, 0.3, 0.5)
# Seconds: longer than the first, and as long as the second at most.
_LENGTHS = {"short": (0, 10), "middle": (10, 30), "long": (30, np.inf)}

_Pairs = list[tuple[Row, Prediction]]
_Columns = dict[str, np.ndarray]


class _Table(NamedTuple):
    """For each metric, one value from 0 to 1 for each of ``pairs``."""

    pairs: _Pairs
    columns: _Columns


def score_predictions(
    annotations: Annotations, predictions: Iterable[Prediction]
) -> dict[str, float]:
    """Percentages to two decimals, by name; docs/metrics.md defines them.

    Bad rows and missing predictions are misses. They are reported on standard error, as are
    duplicate and unknown ids.

    Raises:
        UserError: The file has no labels that these predictions can be scored against.
    """
    predictions = list(predictions)
    answers = match_predictions(annotations, predictions)
    pairs = [
        (row, answer or Prediction(row.qid))
        for row, answer in zip(annotations.rows, answers, strict=True)
    ]
    if annotations.mended["tubes_rescaled"]:
        _require_same_pixels(annotations, pairs)
    tables = list(_tables(pairs, predictions))
    if not tables:
        cause = f" The first bad row: {annotations.faults[0]}" if annotations.faults else ""
        raise UserError(
            f"{annotations.path} has no labels to score these predictions against. Give a file "
            f"with windows, tubes or saliency ratings, whichever was predicted.{cause}"
        )

    scores: dict[str, float] = {}
    for table in tables:
        scores |= _means(table.columns, len(annotations.faults))
    for kind in KINDS:
        misses = sum(fault.kind == kind for fault in annotations.faults)
        for table in tables:
            chosen = np.array([row.kind == kind for row, _ in table.pairs])
            if chosen.any() or misses:
                columns = {name: column[chosen] for name, column in table.columns.items()}
                scores |= _means(columns, misses, f"-{kind}")
    if "mAP" in scores and _is_rated(pairs):
        scores |= _by_length(pairs)
    return scores


def _require_same_pixels(annotations: Annotations, pairs: _Pairs) -> None:
    """Labels follow the resized videos, so answers made on the originals must say so."""
    for row, answer in pairs:
        if row.size and answer.tube and not answer.size and lies_outside(answer.tube, row.size):
            raise UserError(
                f"The predicted boxes of qid {row.qid} lie well outside its video's "
                f"{row.size[0]:g}x{row.size[1]:g} picture: the videos beside {annotations.path} "
                "were resized. Give each pred_tube the width and height that it was made on."
            )


def _means(columns: _Columns, misses: int, suffix: str = "") -> dict[str, float]:
    return {
        name + suffix: round(100 * float(column.sum() / (len(column) + misses)), 2)
        for name, column in columns.items()
    }


def _is_rated(pairs: _Pairs) -> bool:
    """Such a file gets QVHighlights' whole report: every threshold, and windows by length."""
    return any(row.saliency_scores for row, _ in pairs)


def _tables(pairs: _Pairs, predictions: Sequence[Prediction]) -> Iterator[_Table]:
    gives_clips = any(each.saliency_scores is not None for each in predictions)
    gives_tubes = any(each.tube is not None for each in predictions)
    # A model that found nothing at all still gets its zeros.
    gives_windows = any(len(each.windows) for each in predictions) or not (
        gives_clips or gives_tubes
    )
    if gives_tubes or any(each.seeks_tube for each in predictions):
        timed = [pair for pair in pairs if pair[0].tube or (gives_windows and pair[0].windows)]
        overlaps = {row: _tube_iou(row, answer) for row, answer in timed}
        if boxed := _labelled(pairs, "tube", "boxes, left out of vIoU"):
            yield _Table(boxed, _overlap_columns("vIoU", [overlaps[row][0] for row, _ in boxed]))
        if timed:
            yield _Table(timed, _overlap_columns("tIoU", [overlaps[row][1] for row, _ in timed]))
    if gives_windows and (timed := _labelled(pairs, "windows", "windows, left out of R1 and mAP")):
        labels, answers = [row.windows for row, _ in timed], [each.windows for _, each in timed]
        more = moments.AP_THRESHOLDS * _is_rated(pairs)
        recall_at, precision_at = sorted({*_RECALL_THRESHOLDS, *more}), more or (0.5, 0.75)
        yield _Table(timed, _moment_columns(labels, answers, recall_at, precision_at))
    if gives_clips and (rated := _labelled(pairs, "saliency_scores", "ratings, left out of HL")):
        yield _Table(rated, _highlight_columns(rated))


def _labelled(pairs: _Pairs, label: str, what: str) -> _Pairs:
    labelled = [pair for pair in pairs if getattr(pair[0], label)]
    if labelled:
        report(f"Rows without {what}", [row.qid for row, _ in pairs if not getattr(row, label)])
    return labelled


def _tube_iou(row: Row, answer: Prediction) -> tuple[float, float]:
    if answer.tube is None:
        return 0.0, 0.0
    if row.tube is None:
        return 0.0, float(moments.top_iou([row.windows], [answer.windows])[0])
    if row.size and answer.size and row.size != answer.size:
        return tube_iou(row.tube, answer.tube.rescaled(answer.size, row.size))
    return tube_iou(row.tube, answer.tube)


def _overlap_columns(name: str, overlaps: Sequence[float]) -> _Columns:
    column = np.array(overlaps)
    return {f"m_{name}": column} | {f"{name}@{at}": column > at for at in _TUBE_THRESHOLDS}


def _moment_columns(
    labels: Sequence[Sequence[Span]],
    answers: Sequence[np.ndarray],
    recall_at: Sequence[float] = moments.AP_THRESHOLDS,
    precision_at: Sequence[float] = moments.AP_THRESHOLDS,
) -> _Columns:
    overlap = moments.top_iou(labels, answers)
    precision = moments.average_precision(labels, answers)
    return {
        **{f"R1@{at}": overlap >= at for at in recall_at},
        "mIoU": overlap,
        "mAP": precision.mean(axis=1),
        **{f"mAP@{at}": precision[:, moments.AP_THRESHOLDS.index(at)] for at in precision_at},
    }


def _highlight_columns(pairs: _Pairs) -> _Columns:
    rows = [row for row, _ in pairs]
    answers = [np.zeros(0) if p.saliency_scores is None else p.saliency_scores for _, p in pairs]
    report(
        f"Predictions that do not score one clip every {highlights.CLIP_SECONDS} s, as the "
        "ratings do, so that the HL figures mislead",
        [
            row.qid
            for row, answer in zip(rows, answers, strict=True)
            if len(answer) and abs(len(answer) - highlights.clip_count(row, answer)) > 2
        ],
    )
    precision, hit = highlights.highlight_scores(rows, answers)
    columns: _Columns = {}
    for level, suffix in enumerate(highlights.LEVELS):
        columns |= {f"HL-mAP{suffix}": precision[:, level], f"HL-Hit1{suffix}": hit[:, level]}
    return columns


def _by_length(pairs: _Pairs) -> dict[str, float]:
    scores: dict[str, float] = {}
    for name, (low, high) in _LENGTHS.items():
        labels, answers = [], []
        for row, answer in pairs:
            if windows := [(start, end) for start, end in row.windows if low < end - start <= high]:
                labels.append(windows)
                answers.append(answer.windows)
        if labels:
            # A bad row has no length to be sorted by.
            scores |= _means(_moment_columns(labels, answers), 0, f"-{name}")
    return scores
