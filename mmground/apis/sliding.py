"""Sliding a model over a video much longer than those it learned from, and merging its answers."""

import math
from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import numpy as np

from mmground.apis.moments import predict
from mmground.datasets import GroundingDataset, Sample
from mmground.models.base import GroundingModel
from mmground.models.moment.postprocess import rank_windows
from mmground.structures.rows import Prediction, Span

#: For a checkpoint that does not say how long its videos were: QVHighlights' length, in seconds.
USUAL_LONGEST = 150.0
#: A video up to this many times the longest training video is taken whole.
_TOLERATED = 1.5
#: Neighbouring parts see the same moment; windows that overlap more than this are one.
_SAME_MOMENT_IOU = 0.5
_MAX_WINDOWS = 50
_BATCH_SIZE = 32


def predict_sliding(
    model: GroundingModel, dataset: GroundingDataset, whole: Sample, longest: float
) -> Prediction:
    """The answer to ``whole``, a sample of ``dataset``, from parts of ``longest`` seconds."""
    clip_seconds = dataset.videos.clips(whole["row"]).clip_seconds
    spans = parts_of((whole["offset"], whole["offset"] + whole["duration"]), longest, clip_seconds)
    if len(spans) == 1:
        return predict(model, [whole])[0]
    parts = copy(dataset)
    parts.rows = [replace(whole["row"], segment=span) for span in spans]
    found, first_clips = [], []
    for start in range(0, len(parts), _BATCH_SIZE):
        samples = [parts[index] for index in range(len(parts))[start : start + _BATCH_SIZE]]
        found += predict(model, samples)
        first_clips += [round(sample["offset"] / clip_seconds) for sample in samples]
    return merge(found, first_clips, clip_seconds)


def parts_of(span: Span, longest: float, clip_seconds: float) -> list[Span]:
    """Parts of about ``longest`` seconds that start on clips and overlap by half or more."""
    start, end = span
    if end - start <= _TOLERATED * longest:
        return [span]
    length = math.ceil(longest / clip_seconds) * clip_seconds
    count = max(math.ceil(2 * (end - start - length) / length), 0) + 1
    starts = np.ceil(np.linspace(start, end - length, count) / clip_seconds) * clip_seconds
    starts[0] = start
    return [(first, min(first + length, end)) for first in np.unique(starts).tolist()]


def merge(
    parts: Sequence[Prediction], first_clips: Sequence[int], clip_seconds: float
) -> Prediction:
    """One answer from those to overlapping parts, which begin at the clips ``first_clips``."""
    windows = np.concatenate([part.windows for part in parts])
    scores, saliency = windows[:, 2], _mean_saliency(parts, first_clips)
    if saliency is not None:
        scores = scores * _salience(windows[:, :2] / clip_seconds - first_clips[0], saliency)
    ranked = rank_windows(windows[None, :, :2], scores[None], _SAME_MOMENT_IOU, _MAX_WINDOWS)
    return replace(parts[0], windows=ranked[0], saliency_scores=saliency)


def _salience(clip_spans: np.ndarray, saliency: np.ndarray) -> np.ndarray:
    """(N,) weights up to 1. A model is sure of some window in every part, whatever the part shows,
    so only saliency tells parts apart: a weight falls by e for each standard deviation."""
    firsts = np.minimum(clip_spans[:, 0].astype(int), len(saliency) - 1)
    stops = np.maximum(np.ceil(clip_spans[:, 1]).astype(int), firsts + 1)
    means = np.array([saliency[run].mean() for run in map(slice, firsts, stops)])
    return np.exp((means - means.max(initial=-np.inf)) / (saliency.std() or 1))


def _mean_saliency(parts: Sequence[Prediction], first_clips: Sequence[int]) -> np.ndarray | None:
    scores = [part.saliency_scores for part in parts if part.saliency_scores is not None]
    if not scores:
        return None
    runs = zip(first_clips, scores, strict=True)
    clips = np.concatenate([first - first_clips[0] + np.arange(len(run)) for first, run in runs])
    return np.bincount(clips, np.concatenate(scores)) / np.bincount(clips)
