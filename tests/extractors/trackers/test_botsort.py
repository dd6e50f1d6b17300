import numpy as np
import pytest
from helpers_detectors import make_detections
from hypothesis import given
from hypothesis import strategies as st

from mmground.extractors.trackers import BoTSORT
from mmground.extractors.trackers.kalman import BoxFilters


def at(*lefts, **options):
    return make_detections([[left, 0, left + 20, 45] for left in lefts], **options)


def link(frames, rate=25, **options):
    linked = BoTSORT().link(frames, np.arange(len(frames)) / rate, **options)
    return [ids.tolist() for ids in linked]


def test_the_filter_equals_the_textbook_one():
    filters = BoxFilters(agility=1)
    filters.add(np.array([[0.0, 0, 10, 10]]))
    filters.predict(0.5)
    filters.update(np.array([0]), np.array([[4.0, 0, 14, 10]]))

    step = np.array([[1, 0.5], [0, 1]])
    drift = 2**2 * np.array([[0.5**3 / 3, 0.5**2 / 2], [0.5**2 / 2, 0.5]]) + np.diag([0.125, 0])
    covariance = step @ np.diag([0.7**2, 12**2]) @ step.T + drift
    gain = covariance[:, 0] / (covariance[0, 0] + 0.7**2)
    covariance -= np.outer(gain, covariance[0])
    expected = [*([5, 0] + 4 * gain), *covariance[np.triu_indices(2)]]
    np.testing.assert_allclose(filters.state[:, 0, 0], expected)


def test_actors_keep_their_ids_from_the_first_box_and_through_a_crossing():
    assert link([at(3 * t, 101 - 3 * t) for t in range(35)]) == [[0, 1]] * 35


def test_boxes_that_do_not_overlap_are_linked_at_a_low_rate():
    assert link([at(25 * t, 400 - 25 * t) for t in range(6)], rate=2) == [[0, 1]] * 6


def test_a_sharp_turn_keeps_the_id():
    lefts = [0, 25, 50, 75, 100, 75, 50, 25, 25, 25, 50, 75]
    assert link([at(left) for left in lefts], rate=5) == [[0]] * len(lefts)


def test_a_doubtful_box_continues_a_track_but_starts_none():
    frames = [at(0), at(0), at(0, 200, scores=0.3), at(0, 200, scores=0.3), at(0, scores=0.05)]
    assert link(frames) == [[0], [0], [0, -1], [0, -1], [-1]]


def test_a_track_follows_a_growing_object_and_not_its_part():
    part, whole = [0, 0, 20, 45], [0, 0, 30, 70]
    frames = [at(0), at(0), make_detections([part, whole], [0.65, 0.95]), make_detections([whole])]
    assert link(frames, rate=5) == [[0], [0], [-1, 0], [0]]


def test_a_box_seen_once_is_dropped_unless_it_had_no_second_chance():
    assert link([at(300, 0), at(0)]) == [[-1, 0], [0]]
    assert link([at(300, 0)]) == [[0, 1]]
    assert link([at(0), at(), at(), at(0)], rate=1) == [[0], [], [], [1]]


@pytest.mark.parametrize(("rate", "last"), [(25, 0), (5, 1)])
def test_tracks_age_in_seconds_on_empty_frames(rate, last):
    assert link([at(0), at(0), *[at()] * 10, at(0), at(0)], rate)[-1] == [last]


def test_no_track_crosses_a_cut():
    assert link([at(0)] * 4, new_shot=np.array([1, 0, 1, 0], bool)) == [[0], [0], [1], [1]]


def test_the_cameras_motion_is_taken_out():
    frames = [at(0, 100), at(0, 100), at(100, 200), at(100, 200)]
    motions = np.tile(np.eye(2, 3), (4, 1, 1))
    motions[2, 0, 2] = 100
    assert link(frames, motions=motions) == [[0, 1]] * 4
    assert link(frames)[2][0] == 1


@pytest.mark.parametrize("offset", [0, 30])
def test_looks_settle_a_swap_whatever_the_cosine_scale(offset):
    rng = np.random.default_rng(0)

    def pair(*lefts):
        return at(*lefts, features=offset + np.eye(2, 8) + rng.normal(0, 0.05, (2, 8)))

    frames = [pair(0, 22) for _ in range(8)] + [at(features=np.empty((0, 8)))] * 4
    frames += [pair(18, 4), pair(18, 4)]
    assert link(frames, rate=5)[-1] == [0, 1]
    assert link([make_detections(part.boxes) for part in frames], rate=5)[-1] == [1, 0]


def test_features_that_are_noise_do_no_harm():
    rng = np.random.default_rng(0)
    frames = [at(3 * t, 101 - 3 * t, features=rng.normal(size=(2, 8))) for t in range(35)]
    assert link(frames) == [[0, 1]] * 35


BOXES = st.lists(st.tuples(*[st.integers(0, 30)] * 4), max_size=4)


@given(st.lists(st.tuples(BOXES, st.booleans()), max_size=8))
def test_ids_are_dense_unique_in_a_frame_and_inside_one_shot(steps):
    frames = [make_detections([(x, y, x + w, y + h) for x, y, w, h in b]) for b, _ in steps]
    new_shot = np.array([cut for _, cut in steps], bool)
    shot_of = {}
    for part, ids, shot in zip(
        frames, link(frames, new_shot=new_shot), new_shot.cumsum(), strict=True
    ):
        used = [track for track in ids if track >= 0]
        assert len(ids) == len(part)
        assert len(set(used)) == len(used)
        assert all(shot_of.setdefault(track, shot) == shot for track in used)
    assert sorted(shot_of) == list(range(len(shot_of)))
