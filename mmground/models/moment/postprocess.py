"""From candidate windows to ranked answers, for a whole batch at once."""

import numpy as np

from mmground.structures.geometry import span_iou


def fit_windows(windows: np.ndarray, duration: np.ndarray, step: np.ndarray | None) -> np.ndarray:
    """Keep (B, N, 2) seconds inside (B,) durations, on multiples of a (B,) ``step`` if given."""
    if step is not None:
        step = step[:, None, None]
        windows = np.round(windows / step) * step
    return windows.clip(0, duration[:, None, None])


def rank_windows(
    windows: np.ndarray, scores: np.ndarray, nms_iou: float | None, limit: int | None
) -> list[np.ndarray]:
    """For each sample, up to ``limit`` rows of start, end and score, best first.

    A window whose IoU with a better, kept one is above ``nms_iou`` is left out, and so is one whose
    score is minus infinity.
    """
    order = np.argsort(-scores, axis=1, kind="stable")[..., None]
    ranked = np.take_along_axis(np.concatenate([windows, scores[..., None]], -1), order, axis=1)
    kept = ranked[..., 2] != -np.inf
    if nms_iou is not None:
        samples = np.arange(len(ranked))
        waiting, kept = kept, np.zeros_like(kept)
        for _ in range(limit or ranked.shape[1]):
            best = waiting.argmax(1)
            kept[samples, best] |= waiting[samples, best]
            waiting[samples, best] = False
            waiting &= span_iou(ranked[samples, best, None, :2], ranked[..., :2]) <= nms_iou
    return [rows[keep][:limit] for rows, keep in zip(ranked, kept, strict=True)]
