import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmground.evaluation.moments import AP_THRESHOLDS, average_precision, top_iou

SPANS = st.tuples(st.integers(0, 5), st.integers(1, 6)).map(lambda s: (s[0], s[0] + s[1]))
QUERIES = st.lists(
    st.tuples(
        st.lists(SPANS, min_size=1, max_size=4),
        st.lists(st.tuples(SPANS, st.integers(-1, 2)).map(lambda w: (*w[0], w[1])), max_size=12),
    ),
    min_size=1,
    max_size=4,
)


def iou(first, second):
    first, second = set(range(*first[:2])), set(range(*second[:2]))
    return len(first & second) / len(first | second)


def slow_average_precision(labels, windows, threshold):
    free, hits = list(labels), []
    for window in sorted(windows[:10], key=lambda window: -window[2]):
        best = max(reversed(range(len(free))), key=lambda at: iou(window, free[at]), default=None)
        hits.append(best is not None and iou(window, free[best]) >= threshold)
        if hits[-1]:
            del free[best]
    precisions = [sum(hits[:count]) / count for count in range(1, len(hits) + 1)]
    return sum(max(precisions[rank:]) for rank, hit in enumerate(hits) if hit) / len(labels)


@given(QUERIES)
def test_batched_figures_are_those_of_the_definitions(queries):
    labels = [each for each, _ in queries]
    answers = [np.array(windows, float).reshape(-1, 3) for _, windows in queries]
    expected = [[slow_average_precision(*query, at) for at in AP_THRESHOLDS] for query in queries]
    assert average_precision(labels, answers) == pytest.approx(np.array(expected))
    assert top_iou(labels, answers).tolist() == [
        max(iou(windows[0], label) for label in each) if windows else 0 for each, windows in queries
    ]


def test_a_label_is_found_once():
    # Hit, repeat, hit: precision 1 and 2/3 at the two of three labels that are found.
    windows = np.array([[0, 10, 0.9], [0, 10, 0.8], [20, 30, 0.7]])
    found = average_precision([[(0, 10), (20, 30), (40, 50)]], [windows])
    assert found == pytest.approx(np.full((1, 10), (1 + 2 / 3) / 3))


def test_a_backward_window_overlaps_nothing():
    assert top_iou([[(0, 10)]], [np.array([[10, 0, 1.0]])]) == 0
    assert not average_precision([[(0, 10)]], [np.array([[10, 0, 1.0]])]).any()
