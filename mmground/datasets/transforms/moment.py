"""Transforms that give a sample the labels of moment retrieval. They follow ``LoadClips``."""

import numpy as np

from mmground.datasets.dataset import Sample
from mmground.errors import UserError
from mmground.registry import TRANSFORMS


@TRANSFORMS.register_module()
class WindowLabels:
    """Adds the row's (W, 2) ``windows``, in seconds from the first clip and cut to the clips."""

    def __call__(self, sample: Sample) -> Sample:
        row, offset, duration = sample["row"], sample["offset"], sample["duration"]
        windows = (np.reshape(row.windows, (-1, 2)) - offset).clip(0, duration)
        windows = windows[windows[:, 1] > windows[:, 0]]
        if not len(windows):
            raise UserError(
                f"qid {row.qid} has no window between {offset:g} s and {offset + duration:g} s of "
                f"{row.vid}, so nothing can be learned from it. Correct or remove the row."
            )
        return sample | {"windows": windows.astype(np.float32)}


@TRANSFORMS.register_module()
class SaliencyLabels:
    """Adds each clip's ``saliency``, (T,), and two ``saliency_pairs`` of clip numbers, (2, 2).

    A clip's saliency is the sum of its annotators' ratings or, in a row with none, 1 inside a
    window. A pair has the more salient clip first: a relevant clip and another, drawn at random.
    With ratings, the first pair is the best and the worst rated instead.
    """

    def __call__(self, sample: Sample) -> Sample:
        row, count, seconds = sample["row"], len(sample["clips"]), sample["clip_seconds"]
        rated = np.array(row.relevant_clip_ids, int) - round(sample["offset"] / seconds)
        present = (rated >= 0) & (rated < count)
        saliency = np.zeros(count, np.float32)
        if row.saliency_scores and present.any():
            inside = rated[present]
            saliency[inside] = np.array([sum(scores) for scores in row.saliency_scores])[present]
            extremes = inside[np.argsort(saliency[inside], kind="stable")[[-1, 0]]]
            drawn = _draw_pairs(inside, count, 1, sample["_rng"])
            pairs = np.stack([extremes, extremes if len(inside) == count else drawn[0]])
        else:
            # The slack keeps a time that is a multiple of the clip length from rounding down.
            for start, end in (sample["windows"] / seconds + 1e-4).astype(int):
                last = max(min(end, count) - 1, 0)
                saliency[min(start, last) : last + 1] = 1
            pairs = _draw_pairs(np.flatnonzero(saliency), count, 2, sample["_rng"])
        return sample | {"saliency": saliency, "saliency_pairs": pairs.astype(np.int64)}


def _draw_pairs(inside: np.ndarray, count: int, pairs: int, rng: np.random.Generator) -> np.ndarray:
    """With no clip outside, a clip is paired with itself, which teaches nothing."""
    outside = np.delete(np.arange(count), inside)
    high = np.resize(rng.permutation(inside), pairs)
    return np.stack([high, np.resize(rng.permutation(outside), pairs) if len(outside) else high], 1)
