import numpy as np
import pytest
from helpers_tubes import detections, tubelet
from hypothesis import given
from hypothesis import strategies as st

from mmground.structures.timeline import Timeline
from mmground.structures.tubelets import congestion, group_tracks, within


def test_a_tube_is_interpolated_between_boxes_and_held_at_the_ends():
    tube = tubelet([10, 15], lefts=[0, 50], span=(8, 18)).to_tube()
    assert tube.start_frame == 8
    assert tube.boxes[:, 0].tolist() == [0, 0, 0, 10, 20, 30, 40, 50, 50, 50]


def test_a_cut_tubelet_keeps_interpolating_from_boxes_outside_it():
    part = tubelet([0, 10], lefts=[0, 100]).cut(6, 8)
    assert part.to_tube().boxes[:, 0].tolist() == [60, 70]
    assert part.seen() == slice(1, 2)


def test_samples_are_evenly_spaced_inside_the_cut():
    whole = tubelet(range(0, 80, 10), features=np.arange(8)[:, None])
    assert whole.sample_features(4)[:, 0].tolist() == [1, 3, 5, 7]
    assert whole.cut(20, 40).sample_features(4)[:, 0].tolist() == [2, 2, 3, 3]


def test_with_no_overlap_every_tubelet_is_a_candidate():
    early, late = tubelet([0, 9]), tubelet([20, 29])
    assert [(t.start_frame, t.end_frame) for t in within([early, late], (5, 15))] == [(5, 10)]
    assert within([early, late], (10, 20)) == [early, late]


def test_congestion_is_the_mean_iou_of_pairs():
    tubelets = [tubelet([0, 9]), tubelet([5, 14]), tubelet([20, 29])]
    assert congestion(tubelets) == pytest.approx((5 / 15 + 0 + 0) / 3)
    assert congestion(tubelets[:1]) == 1


def test_tubelets_reach_half_a_step_or_the_edge_of_their_shot():
    frames = np.array([0, 5, 10, 15, 20, 25, 30, 35])
    ids = np.array([-1, 4, 4, 4, 2, 2, -1, -1])
    found = group_tracks(detections(range(8)), frames, ids, np.array([0, 19, 40]), frame_step=5)
    assert [(t.start_frame, t.end_frame) for t in found] == [(19, 28), (3, 19)]
    assert found[1].detections.boxes[:, 0].tolist() == [1, 2, 3]


def test_no_tracks_give_no_tubelets():
    none = np.zeros(0, int)
    assert group_tracks(detections([]), none, none, np.array([0, 9]), 5) == []


@given(st.lists(st.floats(0.01, 2), min_size=1, max_size=30), st.data())
def test_frames_and_seconds_convert_back_and_forth(lengths, data):
    timeline = Timeline(np.cumsum([0, *lengths]))
    start = data.draw(st.integers(0, len(lengths) - 1))
    end = data.draw(st.integers(start + 1, len(lengths)))
    assert timeline.frames(timeline.span(start, end)) == (start, end)
