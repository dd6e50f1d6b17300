import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmground.datasets.transforms.moment import SaliencyLabels, WindowLabels
from mmground.errors import UserError
from mmground.structures.rows import Row


def labelled(windows, clips=6, seconds=2.0, offset=0.0, seed=0, **labels):
    sample = {
        "row": Row(7, "a query", "clip", windows=windows, **labels),
        "clips": np.zeros((clips, 1)),
        "clip_seconds": seconds,
        "offset": offset,
        "duration": clips * seconds,
        "_rng": np.random.default_rng(seed),
    }
    return SaliencyLabels()(WindowLabels()(sample))


def test_windows_count_from_the_first_clip_and_are_cut_to_the_clips():
    sample = labelled(((0, 4), (8, 14), (20, 30)), offset=10.0)
    assert sample["windows"].tolist() == [[0, 4], [10, 12]]


def test_no_window_is_dropped_however_many_there_are():
    sample = labelled(tuple((4 * i, 4 * i + 2) for i in range(12)), clips=24)
    assert len(sample["windows"]) == 12
    assert sample["saliency"].tolist() == [1, 0] * 12


@pytest.mark.parametrize("windows", [(), ((40, 50),)])
def test_a_row_with_nothing_to_learn_is_named(windows):
    with pytest.raises(UserError, match="qid 7"):
        labelled(windows)


@pytest.mark.parametrize(
    ("window", "seconds", "wanted"),
    [
        ((3, 9), 2.0, [1, 2, 3]),
        ((0.1, 0.5), 2.0, [0]),
        ((0.3, 0.5), 0.1, [3, 4]),
        ((0, 12), 2.0, [0, 1, 2, 3, 4, 5]),
    ],
)
def test_clips_of_a_window_without_ratings(window, seconds, wanted):
    assert np.flatnonzero(labelled((window,), seconds=seconds)["saliency"]).tolist() == wanted


def test_ratings_are_summed_and_the_first_pair_is_the_best_and_the_worst():
    ratings = dict(relevant_clip_ids=(5, 6, 7, 8), saliency_scores=((2, 2), (4, 3), (1, 0), (4, 4)))
    sample = labelled(((10, 18),), offset=4.0, **ratings)
    assert sample["saliency"].tolist() == [0, 0, 0, 4, 7, 1]
    (best, worst), (inside, outside) = sample["saliency_pairs"]
    assert (best, worst) == (4, 5) and inside >= 3 > outside


@given(st.integers(1, 9), st.floats(0, 0.9), st.floats(0.01, 1), st.integers(0, 99))
def test_a_pair_is_a_clip_inside_and_one_outside_if_there_is_one(clips, start, width, seed):
    sample = labelled(((2 * clips * start, 2 * clips * (start + width)),), clips, seed=seed)
    saliency, (high, low) = sample["saliency"], sample["saliency_pairs"].T
    assert saliency[high].all()
    assert (low == high).all() if saliency.all() else not saliency[low].any()
