import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmground.evaluation.highlights import highlight_scores
from mmground.structures.rows import Row

RATINGS = st.lists(st.tuples(*[st.integers(0, 4)] * 3), min_size=1, max_size=6)
SCORES = st.lists(st.integers(-2, 2), min_size=1, max_size=8)


def rated(ratings, duration):
    clips = tuple(range(len(ratings)))
    return Row(1, "x", "v", duration, relevant_clip_ids=clips, saliency_scores=tuple(ratings))


def slow_average_precision(positive, scores):
    def precision(cut):
        kept = [label for label, score in zip(positive, scores, strict=True) if score >= cut]
        return sum(kept) / len(kept)

    steps = {score for label, score in zip(positive, scores, strict=True) if label}
    best = [max(precision(cut) for cut in scores if cut <= step) for step in steps]
    return np.mean(best) if best else 0


@given(st.lists(st.tuples(RATINGS, SCORES), min_size=1, max_size=4))
def test_batched_figures_are_those_of_the_definitions(queries):
    rows = [rated(ratings, 2 * len(ratings) + 1) for ratings, _ in queries]
    precision, hit = highlight_scores(rows, [np.array(scores, float) for _, scores in queries])
    for index, (ratings, scores) in enumerate(queries):
        fitted = (scores + [0] * 6)[: len(ratings)]
        top = scores.index(max(scores))
        for level, lowest in enumerate((4, 3, 2)):
            each = [slow_average_precision(one >= lowest, fitted) for one in np.array(ratings).T]
            assert precision[index, level] == pytest.approx(np.mean(each))
            assert hit[index, level] == (top < len(ratings) and max(ratings[top]) >= lowest)


def test_unrated_clips_are_not_highlights_and_no_answer_is_a_miss():
    row = rated([(4,), (2,)], duration=8)
    precision, hit = highlight_scores([row, row], [np.array([0.5, 0.1, 0.9, 0.2]), np.zeros(0)])
    assert precision.tolist() == [[0.5, 0.5, 0.5], [0, 0, 0]]
    assert not hit.any()
