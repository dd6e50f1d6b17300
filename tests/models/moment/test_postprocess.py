import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mmground.models.moment.postprocess import fit_windows, rank_windows


def test_windows_are_rounded_to_each_samples_clips_and_stay_inside_it():
    windows = np.array([[[-0.7, 4.9], [3.2, 9.4]]] * 2)
    duration = np.array([9.5, 9.0])
    assert fit_windows(windows, duration, None)[1].tolist() == [[0, 4.9], [3.2, 9]]
    rounded = fit_windows(windows, duration, np.array([2.0, 1.0]))
    assert rounded.tolist() == [[[0, 4], [4, 9.5]], [[0, 5], [3, 9]]]


@given(st.integers(0, 999), st.sampled_from([None, 0.0, 0.5]), st.sampled_from([None, 1, 3]))
def test_ranking_equals_greedy_suppression(seed, threshold, limit):
    rng = np.random.default_rng(seed)
    windows = rng.integers(1, 6, (3, 8, 2)).cumsum(-1).astype(float)
    scores = np.where(rng.random((3, 8)) < 0.2, -np.inf, rng.random((3, 8)))

    def overlaps(first, second):
        a, b = (set(range(int(start), int(end))) for start, end, _ in (first, second))
        return threshold is not None and len(a & b) / len(a | b) > threshold

    for sample, found in enumerate(rank_windows(windows, scores, threshold, limit)):
        kept = []
        for row in sorted(np.c_[windows[sample], scores[sample]].tolist(), key=lambda row: -row[2]):
            if row[2] > -np.inf and not any(overlaps(row, better) for better in kept):
                kept.append(row)
        assert found.tolist() == kept[:limit]
