"""Equations 5 to 10 on cases worked out by hand, and against a literal loop."""

import math

import numpy as np
import pytest
import torch

from mmground.errors import UserError
from mmground.models.boundary.soft_labels import BoundaryLabeller, covered_clips
from mmground.models.layers.tokens import Tokens

# Ten clips, so a clip of distance costs 0.1. The annotation is clips 5 and 6.
START = [0.2, 1.0, 1.0, 1.0, 1.0, 0.5, 0.2, 0.2, 0.2, 0.2]
END = [0.2, 0.2, 0.2, 0.2, 0.2, 0.2, 1.0, 0.93, 0.95, 0.2]


def label(start, end, windows=((5, 7),), **settings):
    spans = Tokens(torch.tensor([windows]).float(), torch.ones(1, len(windows), dtype=torch.bool))
    mask = torch.ones(1, len(start), dtype=torch.bool)
    return BoundaryLabeller(**settings)(torch.tensor([[start, end]]), mask, spans)


def check(labels, pseudo, probabilities):
    assert labels.pseudo[0].tolist() == pseudo
    np.testing.assert_allclose(labels.probabilities[0], probabilities, atol=1e-5)


def test_the_papers_equations():
    # Start: clip 4 scores 0.9 and clip 5 only 0.5; from 4, clips 1 to 3 score 0.7, 0.8 and 0.9.
    # End: clips 7 and 8 score 0.83 and 0.75.
    labels = label(START, END, threshold=0.65)
    check(labels, [[4, 6]], [0, 0, 0.5, 1, 1, 1, 1, 1, 0, 0])
    assert labels.statistics() == {"soft_share": 1.0, "boundary_shift": 0.5}


def test_a_lone_clip_above_the_threshold_gets_one_and_the_lowest_of_two_gets_zero():
    labels = label(START, END)
    check(labels, [[4, 6]], [0, 0, 0, 1, 1, 1, 1, 1, 0, 0])
    assert labels.statistics()["soft_share"] == 0


def test_scaling_decides_whether_clips_cosines_reach_the_threshold():
    start, end = ([0.3 * value for value in side] for side in (START, END))
    check(label(start, end, threshold=0.65), [[4, 6]], [0, 0, 0.5, 1, 1, 1, 1, 1, 0, 0])
    # Clip 4 scores 0.3 - 0.1, still above clip 5's 0.15.
    check(label(start, end, scaling="none"), [[4, 6]], [0, 0, 0, 0, 1, 1, 1, 0, 0, 0])
    # Stretched, the end's clips 7 and 8 score 0.8125 and 0.7375.
    stretched = label(start, end, scaling="min_max", threshold=0.82)
    check(stretched, [[4, 6]], [0, 0, 0, 1, 1, 1, 1, 0, 0, 0])


@pytest.mark.parametrize("peak", [-0.3, 0.0, 0.001])
def test_a_peak_near_or_below_zero_does_not_throw_the_boundaries(peak):
    cosines = [peak] + [peak - 0.01] * 9
    assert label(cosines, cosines).pseudo[0].tolist() == [[5, 6]]


def test_crossed_pseudo_boundaries_fall_back_to_the_annotation():
    check(label([0.1] * 9 + [1], [1] + [0.1] * 9), [[5, 6]], [0, 0, 0, 0, 0, 1, 1, 0, 0, 0])


def test_the_variants_of_table_4():
    distance = label(START, END, scores="distance", threshold=0.7)
    check(distance, [[5, 6]], [0, 0, 0, 0.5, 1, 1, 1, 1, 0.5, 0])
    check(label(START, END, scores="similarity"), [[4, 6]], [0, 1, 1, 1, 1, 1, 1, 0, 1, 0])
    bell = [math.exp(-(clips**2) / 2) for clips in (5, 4, 3, 2, 1, 0, 0, 1, 2, 3)]
    check(label(START, END, scores="gaussian", sigma=0.5), [[5, 6]], bell)


def test_several_moments_take_the_maximum():
    labels = label(START, END, ((0, 1), (6, 7)), scores="distance", threshold=0.6)
    check(labels, [[0, 0], [6, 6]], [1, 1, 2 / 3, 1 / 3, 2 / 3, 1, 1, 1, 0.5, 0])


def test_windows_become_the_clips_that_they_touch():
    windows = torch.tensor([[[0, 2], [1.5, 2.1], [2.99999, 4.00001], [1.2, 1.3], [5.5, 9]]])
    found = covered_clips(windows, torch.tensor([5]))
    assert found[0].tolist() == [[0, 1], [1, 2], [3, 3], [1, 1], [4, 4]]


def literal(cosines, first, last):
    count, similarity = cosines.shape[1], cosines / cosines.max(1, keepdims=True)
    times = np.arange(count)
    pseudo = [
        np.argmax(s - abs(times - at) / count)
        for s, at in zip(similarity, (first, last), strict=True)
    ]
    first, last = pseudo if pseudo[0] <= pseudo[1] else (first, last)
    result = ((first <= times) & (times <= last)).astype(float)
    for side, at, clips in ((0, first, range(first)), (1, last, range(last + 1, count))):
        scores = {i: similarity[side, i] - abs(i - at) / count for i in clips}
        kept = {i: score for i, score in scores.items() if score >= 0.8 - 1e-4}
        for i, score in kept.items():
            low, high = min(kept.values()), max(kept.values())
            result[i] = (score - low) / (high - low) if high > low else 1
    return result


def test_a_padded_batch_equals_a_loop_over_samples_and_moments():
    rng = np.random.default_rng(0)
    lengths, counts = rng.integers(1, 50, 80), rng.integers(1, 4, 80)
    mask, real = np.arange(50) < lengths[:, None], np.arange(3) < counts[:, None]
    cosines = np.where(mask[:, None], rng.uniform(0.25, 0.3, (80, 2, 50)), 9)
    clips = np.sort(rng.integers(0, lengths[:, None, None], (80, 3, 2)))
    windows = Tokens(torch.tensor(clips + np.array([0.0, 1.0])), torch.tensor(real))
    labels = BoundaryLabeller()(torch.tensor(cosines), torch.tensor(mask), windows)
    assert labels.statistics()["soft_share"] > 0.3
    for index, (found, length) in enumerate(zip(labels.probabilities, lengths, strict=True)):
        each = [literal(cosines[index, :, :length], *span) for span in clips[index, real[index]]]
        np.testing.assert_allclose(found, np.pad(np.max(each, 0), (0, 50 - length)), atol=1e-6)


def test_a_misspelt_setting_is_refused():
    with pytest.raises(UserError, match="min_max"):
        BoundaryLabeller(scaling="minmax")
