import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmground.structures.geometry import box_iou, clip_boxes, span_iou, unit_length, xywh_to_xyxy

BOXES = st.tuples(*[st.integers(-3, 6)] * 4)


def iou_of_sets(first, second):
    return len(first & second) / max(len(first | second), 1)


def pixels(box):
    return set(itertools.product(range(box[0], box[2]), range(box[1], box[3])))


@given(BOXES, BOXES)
def test_box_iou_counts_pixels(first, second):
    expected = iou_of_sets(pixels(first), pixels(second))
    assert box_iou(np.array(first), np.array(second)) == pytest.approx(expected)


@given(BOXES)
def test_span_iou_counts_steps(ends):
    expected = iou_of_sets(set(range(*ends[:2])), set(range(*ends[2:])))
    assert span_iou(np.array(ends[:2]), np.array(ends[2:])) == pytest.approx(expected)


def test_all_pairs_broadcast_and_scores_are_ignored():
    windows = np.array([[0, 4, 0.9], [2, 6, 0.1]])
    assert span_iou(windows[:, None], np.array([[0, 4], [4, 6], [7, 8]])).tolist() == [
        [1, 0, 0],
        [1 / 3, 0.5, 0],
    ]
    assert box_iou(np.zeros((0, 1, 4)), np.ones((3, 4))).shape == (0, 3)


def test_a_negative_size_extends_left_or_up():
    boxes = np.array([[10, 20, 5, 6], [10, 20, -5, 6], [10, 20, 5, -6]])
    assert xywh_to_xyxy(boxes).tolist() == [[10, 20, 15, 26], [5, 20, 10, 26], [10, 14, 15, 20]]


@given(BOXES)
def test_clipping_keeps_the_pixels_in_the_picture(box):
    clipped = clip_boxes(np.array(box), width=4, height=2)
    assert pixels(clipped) == pixels(box) & pixels((0, 0, 4, 2))


def test_unit_length_leaves_zero_alone():
    assert unit_length(np.array([[3.0, 4.0], [0, 0]])).tolist() == [[0.6, 0.8], [0, 0]]
