import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmground.evaluation.tubes import tube_iou
from mmground.structures.rows import Tube

BOX = st.tuples(st.integers(0, 3), st.integers(0, 3), st.integers(3, 6), st.integers(3, 6))
TUBES = st.builds(Tube, st.integers(0, 5), st.lists(BOX, min_size=1, max_size=6).map(np.array))


def test_overlap_is_divided_by_the_frames_from_first_start_to_last_end():
    label = Tube(10, np.array([[0, 0, 10, 10]] * 4))
    answer = Tube(12, np.array([[0, 0, 10, 10], [0, 0, 5, 10]] * 3))
    assert tube_iou(label, answer) == ((1 + 0.5) / 8, 2 / 8)
    assert tube_iou(label, Tube(14, label.boxes)) == (0, 0)


@given(TUBES, TUBES)
def test_symmetric_bounded_and_whole_for_a_perfect_answer(first, second):
    volume, time = tube_iou(first, second)
    assert (volume, time) == pytest.approx(tube_iou(second, first))
    assert 0 <= volume <= time <= 1
    assert tube_iou(first, first) == (1, 1)
