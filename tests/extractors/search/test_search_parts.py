import numpy as np
import pytest
from helpers_clip import save_tiny
from helpers_detectors import make_detections, noise_frame, save_tiny_owlvit
from helpers_search import crossing, squares_video
from hypothesis import given
from hypothesis import strategies as st

from mmground import Grounder
from mmground.engine.config import build_front_end, load_config
from mmground.extractors.detectors import OwlViT
from mmground.extractors.language import RuleParser
from mmground.extractors.search.finders import PatchFinder, pack, unpack
from mmground.extractors.search.joining import join_broken
from mmground.extractors.search.movement import agreement, side_agreement, velocities
from mmground.extractors.search.nouns import PEOPLE, THINGS, mentions, sought_nouns
from mmground.models.tube.zero_shot import strongest_run
from mmground.structures.tubelets import Tubelet


@given(st.integers(0, 99), st.floats(0, 10))
def test_packing_loses_at_most_half_a_level(seed, scale):
    values = (scale * np.random.default_rng(seed).standard_normal((5, 16))).astype(np.float32)
    error = np.abs(unpack(*pack(values)) - values).max(axis=1)
    assert (error <= np.abs(values).max(axis=1) / 15 + 1e-5).all()


def test_the_patch_finder_finds_what_the_detector_does(tmp_path):
    detector = OwlViT(model=save_tiny_owlvit(tmp_path), threshold=0, nms_iou=1, precision="float32")
    finder, frame = PatchFinder(detector=detector), noise_frame(80, 60)
    ours = finder.find(finder.look([frame], ())[0], ["dog"])
    theirs = detector.detect([frame], [["a photo of a dog"]])[0][0]
    by_place = [found[np.lexsort(found.boxes.T)] for found in (ours, theirs)]
    assert np.array_equal(by_place[0].boxes, by_place[1].boxes)
    assert by_place[0].scores == pytest.approx(by_place[1].scores, abs=0.05)


def test_the_cpu_preset_looks_at_a_video_once_for_any_sentence(tmp_path, monkeypatch):
    save_tiny(tmp_path / "xclip", "XCLIP")
    options = {
        f"front_end.{part}.model": str(tmp_path / "xclip")
        for part in ("clips", "text", "search.index.crops")
    }
    options["front_end.search.index.finder.detector.model"] = save_tiny_owlvit(tmp_path / "owl")
    grounder = Grounder(cfg_options=options | {"model.min_score": 0})
    video = squares_video(tmp_path / "two.mp4", 1, crossing)
    grounder(video, "a dog")
    monkeypatch.delattr(OwlViT, "embed_frames")
    assert grounder(video, "The man in a red hat rides a horse.")["pred_tube"]["boxes"]


def test_the_gpu_preset_builds_with_grounding_dino():
    search = build_front_end(load_config("mmground::zero_shot/gpu.py")).search
    assert "grounding-dino" in search.index.finder.detector.model


@pytest.mark.parametrize(
    ("sentence", "nouns", "others"),
    [
        ("a black swan", ("swan",), []),
        ("The lady in red is holding a small dog.", PEOPLE, ["small dog"]),
        ("A man with a bag walks to the left of the door.", PEOPLE, ["bag", "door"]),
        ("two surfers", PEOPLE, []),
        ("who rides the bicycle?", PEOPLE, ["bicycle"]),
        ("what is under the table?", THINGS, ["table"]),
    ],
)
def test_what_the_detector_is_asked_for(sentence, nouns, others):
    (parse,) = RuleParser().parse([sentence])
    assert (sought_nouns(parse), mentions(parse)) == (nouns, others)


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        ("walks to the left", [1, -1, 0, 0]),
        ("runs from left to right", [-1, 1, 0, 0]),
        ("comes in from the right", [1, -1, 0, 0]),
        ("walks towards the camera", [0, 0, 0, 1]),
        ("walks on the left", [0.5, 0.5, 0, 0.5]),
        ("left the room", [0.5, 0.5, 0, 0.5]),
        ("stands by the door", [0, 0, 0.5, 0]),
        ("stands up", [0, 0, 0, 0]),
        ("raises his left hand", [0, 0, 0, 0]),
        ("looks to the left", [0, 0, 0, 0]),
        ("walks left to right", [-1, 1, 0, 0]),
        ("slowly heads right-to-left", [1, -1, 0, 0]),
        ("starts to run to the left side of the frame", [1, -1, 0, 0]),
        ("walks to the left side of the car", [0.5, 0.5, 0, 0.5]),
        ("walks right up to the door", [0.5, 0.5, 0, 0.5]),
        ("walks to the right behind a car", [-1, 1, 0, 0]),
        ("walks with a bag in the left hand", [0.5, 0.5, 0, 0.5]),
        ("turns his head to the left", [0, 0, 0, 0]),
        ("shakes head", [0, 0, 0, 0]),
        ("plays in the city park", [0, 0, 0, 0]),
        ("sits on a slide", [0, 0, 0.5, 0]),
        ("is parked by the exit", [0, 0, 0.5, 0]),
    ],
)
def test_agreement_with_going_left_going_right_resting_and_nearing(action, expected):
    speeds = np.array([[-3.0, 0, 0], [3, 0, 0], [0, 0, 0], [0, 0, 3]])
    assert agreement([action], speeds) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("sentence", "left"),
    [
        ("The man on the left waves.", 0.5),
        ("A man sits in a chair on the right.", -0.5),
        ("the dog on the left side of the picture", 0.5),
        ("The man on the left of the door.", 0),
        ("A woman watches the man on the left.", 0),
        ("A woman walks to the door on the left.", 0),
        ("The woman on the right talks to the man on the left.", -0.5),
    ],
)
def test_the_subjects_side(sentence, left):
    boxes = np.array([[0.0, 0, 50, 9], [50, 0, 100, 9]])
    assert side_agreement(RuleParser().parse([sentence])[0], boxes, 100).tolist() == [left, -left]


def test_a_box_that_the_camera_follows_moves_over_the_ground():
    times = np.arange(6) / 5
    cameras = np.tile(np.eye(3), (6, 1, 1))
    cameras[:, 0, 2] = -40 * times  # The ground slides left.
    speeds = velocities(np.tile([10.0, 10, 30, 30], (6, 1)), times, cameras, (100, 100))
    assert speeds == pytest.approx(np.tile([2, 0, 0], (6, 1)))


@pytest.mark.parametrize(("left", "growth"), [(10, -np.log(2)), (0, 0)])
def test_shrinking_means_going_away_except_at_the_pictures_edge(left, growth):
    boxes = np.array([[left, 10, left + 40, 30], [left, 10, left + 20, 30]], float)
    speeds = velocities(boxes, np.array([0, 0.5]), np.tile(np.eye(3), (2, 1, 1)), (100, 100))
    assert speeds[:, 2] == pytest.approx([growth] * 2)


def piece(start, stop, left, look):
    count = stop - start
    found = make_detections([[left, 0, left + 10, 10]] * count, features=[look] * count)
    return Tubelet(np.arange(start, stop), found, start, stop)


@pytest.mark.parametrize(
    ("successor", "joined"),
    [
        (piece(20, 30, 15, [1, 0.1]), True),
        (piece(20, 30, 90, [1, 0.1]), False),  # Out of reach.
        (piece(50, 60, 15, [1, 0.1]), False),  # Too late.
        (piece(20, 30, 15, [0.1, 1]), False),  # More like the bystander.
    ],
)
def test_joining(successor, joined):
    pieces = [piece(0, 10, 0, [1, 0]), piece(0, 60, 200, [0, 1]), successor]
    first, *others = join_broken(pieces, np.arange(61) / 10, max_gap=3)
    assert (first.end_frame, len(others)) == ((30, 1) if joined else (10, 2))


@given(st.lists(st.integers(-9, 9), min_size=1, max_size=9))
def test_the_strongest_run_is_the_best_of_all_runs(values):
    above = np.array(values) - (min(values) + max(values)) / 2
    runs = [above[i:j].sum() for j in range(len(values) + 1) for i in range(j)]
    first, stop = strongest_run(np.array(values, float))
    assert first < stop and above[first:stop].sum() == max(runs)
