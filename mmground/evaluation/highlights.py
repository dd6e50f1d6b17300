"""How well clip scores match the annotators' ratings, by QVHighlights' protocol."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

import numpy as np

from mmground.structures.rows import Row

CLIP_SECONDS = 2
# The lowest rating, of 0 to 4, that makes a clip a highlight, by the suffix of its metrics.
LEVELS = {"": 4, "-Good": 3, "-Fair": 2}

_RATINGS_AT_ONCE = 2**15


def clip_count(row: Row, scores: np.ndarray) -> int:
    """How many clips the row's video has. Without a duration, the prediction tells."""
    whole = len(scores) if row.duration is None else int(row.duration / CLIP_SECONDS)
    return max(whole, max(row.relevant_clip_ids) + 1)


def highlight_scores(
    rows: Sequence[Row], answers: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """(N, levels) AP, averaged over annotators, and whether the top clip is anyone's highlight.

    Args:
        answers: For each row, (clips,) scores. Empty ones are misses; the others are cut, or
            padded with zeros, to the video's length.
    """
    precision, hit = np.zeros((2, len(rows), len(LEVELS)))
    alike = defaultdict(list)
    for index, (row, answer) in enumerate(zip(rows, answers, strict=True)):
        if len(answer):
            alike[clip_count(row, answer), len(row.saliency_scores[0])].append(index)

    for (clips, annotators), indices in alike.items():
        step = max(_RATINGS_AT_ONCE // (clips * annotators), 1)
        for batch in (indices[at : at + step] for at in range(0, len(indices), step)):
            # One more clip, rated 0, stands for all that lie past the video's end.
            ratings = _ratings([rows[index] for index in batch], clips + 1, annotators)
            scores = np.zeros((len(batch), clips))
            for slot, index in enumerate(batch):
                scores[slot, : len(answers[index])] = answers[index][:clips]
            positive = ratings[..., None] >= tuple(LEVELS.values())
            top = [min(int(answers[index].argmax()), clips) for index in batch]
            hit[batch] = positive[np.arange(len(batch)), top].any(axis=1)
            precision[batch] = _average_precision(scores, positive[:, :clips]).mean(axis=1)
    return precision, hit


def _ratings(rows: Sequence[Row], clips: int, annotators: int) -> np.ndarray:
    """(N, clips, annotators), and 0 where a clip is not rated."""
    ratings = np.zeros((len(rows), clips, annotators))
    slots = np.repeat(np.arange(len(rows)), [len(row.relevant_clip_ids) for row in rows])
    rated = np.fromiter(chain.from_iterable(row.relevant_clip_ids for row in rows), int)
    given = chain.from_iterable(chain.from_iterable(row.saliency_scores for row in rows))
    ratings[slots, rated] = np.fromiter(given, float).reshape(-1, annotators)
    return ratings


def _average_precision(scores: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """(N, clips) scores and (N, clips, annotators, levels) labels to (N, annotators, levels).

    Clips with equal scores are one step of the curve. The official scorer takes the plain mean of
    the interpolated precision over the steps that raise recall, however much each raises it.
    """
    batch = np.arange(len(scores))[:, None]
    order = np.argsort(-scores, axis=1)
    scores = scores[batch, order]
    ends_step = np.ones(scores.shape, dtype=bool)
    ends_step[:, :-1] = scores[:, :-1] != scores[:, 1:]
    found = positive[batch, order].cumsum(axis=1, dtype=np.int32) * ends_step[..., None, None]
    precision = found / np.arange(1, scores.shape[1] + 1)[:, None, None]
    envelope = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
    raises_recall = found > 0
    raises_recall[:, 1:] = found[:, 1:] > np.maximum.accumulate(found[:, :-1], axis=1)
    total = np.einsum("nc...,nc...->n...", envelope, raises_recall)
    return total / np.maximum(raises_recall.sum(axis=1), 1)
