"""How well ranked windows match the labelled ones, by QVHighlights' protocol."""

from collections.abc import Sequence

import numpy as np

from mmground.structures.geometry import span_iou
from mmground.structures.rows import Span

AP_THRESHOLDS = (0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95)
MAX_WINDOWS = 10


def _flatten(labels: Sequence[Sequence[Span]]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All (M, 2) labelled windows, the (M,) query of each, and each query's (N,) first one."""
    counts = np.array([len(windows) for windows in labels])
    spans = np.array([span for windows in labels for span in windows], dtype=np.float64)
    return spans, np.repeat(np.arange(len(labels)), counts), counts.cumsum() - counts


def top_iou(labels: Sequence[Sequence[Span]], answers: Sequence[np.ndarray]) -> np.ndarray:
    """(N,) IoU of each query's first window with the labelled window that it fits best.

    Args:
        labels: For each query, at least one window.
        answers: For each query, (K, 3) start, end and score; K may be 0.
    """
    spans, query, first = _flatten(labels)
    top = np.array([each[0, :2] if len(each) else (0, 0) for each in answers], np.float64)[query]
    shared = np.minimum(top[:, 1], spans[:, 1]) - np.maximum(top[:, 0], spans[:, 0])
    # Not span_iou: dividing by the hull rounds as the official scorer does at a threshold.
    hull = np.maximum(top[:, 1], spans[:, 1]) - np.minimum(top[:, 0], spans[:, 0])
    return np.maximum.reduceat(np.maximum(shared, 0) / hull, first)


def average_precision(
    labels: Sequence[Sequence[Span]], answers: Sequence[np.ndarray]
) -> np.ndarray:
    """(N, thresholds) interpolated AP of each query's first ten windows, taken by score.

    Each window claims the unclaimed label that it overlaps most.
    """
    spans, query, first = _flatten(labels)
    ranked = np.zeros((len(answers), MAX_WINDOWS, 3))
    ranked[..., 2] = -np.inf  # Padding is empty and last, so it changes nothing.
    for padded, windows in zip(ranked, answers, strict=True):
        padded[: len(windows)] = windows[:MAX_WINDOWS]
    order = np.argsort(-ranked[..., 2:], axis=1, kind="stable")
    ranked = np.take_along_axis(ranked, order, axis=1)
    overlaps = span_iou(ranked[query, :, :2], spans[:, None])  # (M, ranks)

    index = np.arange(len(spans))[:, None]
    free = np.ones((len(spans), len(AP_THRESHOLDS)), dtype=bool)
    hits = np.zeros((MAX_WINDOWS, len(labels), len(AP_THRESHOLDS)), dtype=bool)
    for rank, overlap in enumerate(overlaps.T[..., None]):
        within_reach = free & (overlap >= AP_THRESHOLDS)
        best = np.maximum.reduceat(np.where(within_reach, overlap, 0), first)
        # Of labels that tie, the official scorer takes the last.
        tied = within_reach & (overlap == best[query])
        claimed = np.maximum.reduceat(np.where(tied, index, -1), first)
        free &= index != claimed[query]
        hits[rank] = claimed >= 0

    precision = hits.cumsum(axis=0) / np.arange(1, MAX_WINDOWS + 1)[:, None, None]
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    return (envelope * hits).sum(axis=0) / np.bincount(query)[:, None]
