import cv2
import numpy as np
import pytest

from mmground.extractors.trackers import CameraMotion, flow
from mmground.io.video import Frame


def scenery(seed, width=1200, height=240):
    coarse = np.random.default_rng(seed).integers(0, 256, (height // 16, width // 16, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def stage(colour, time, size=(160, 120)):
    """Three textured actors who walk the same way on a flat background."""
    picture = np.full((size[1], size[0], 3), colour, np.uint8)
    for actor, (x, y) in enumerate([(5, 5), (60, 45), (20, 85)]):
        picture[y : y + 30, x + 3 * time : x + 3 * time + 20] = scenery(actor, 64, 96)[:90:3, :60:3]
    return picture


def watch(pictures, frame_step=1):
    tap = CameraMotion().tap(frame_step)
    for index, picture in enumerate(pictures):
        tap.push(Frame.from_array(picture, index))
    return tap.finish()


def test_a_pan_is_measured_between_searched_frames_in_full_size_pixels():
    world = scenery(0)
    seen = watch([world[t : 200 + t, 6 * t : 640 + 6 * t] for t in range(11)], frame_step=5)
    assert seen["motions"].dtype == np.float32
    np.testing.assert_allclose(seen["motions"][:, :, 2], [[0, 0], [-30, -5], [-30, -5]], atol=1)
    assert seen["cuts"].tolist() == []


@pytest.mark.parametrize("height", [1, 60, 61, 62, 179, 240])
def test_corner_strengths_equal_opencvs_on_the_whole_picture(height):
    grey = np.random.default_rng(0).integers(0, 256, (height, 50), np.uint8)
    expected = cv2.cornerMinEigenVal(grey, 3)
    np.testing.assert_allclose(flow._corner_strengths(grey), expected, atol=1e-6)


def test_a_zoom_and_turn_are_measured():
    picture, affine = scenery(0, 480, 320), cv2.getRotationMatrix2D((240, 160), 2, 1.04)
    motion = watch([picture, cv2.warpAffine(picture, affine, (480, 320))])["motions"][1]
    np.testing.assert_allclose(motion[:, :2], affine[:, :2], atol=0.005)
    np.testing.assert_allclose(motion[:, 2], affine[:, 2], atol=1.5)


def test_actors_on_a_flat_background_are_not_the_camera():
    seen = watch([stage(90, time) for time in range(8)], frame_step=2)
    assert (seen["motions"] == np.eye(2, 3)).all()
    assert seen["cuts"].tolist() == []


def test_cuts_are_exact_between_flat_colours_of_one_brightness():
    colours = [(200, 60, 60)] * 7 + [(60, 130, 60)] * 3 + [(70, 100, 200)] * 6
    assert watch([stage(c, t) for t, c in enumerate(colours)], 5)["cuts"].tolist() == [7, 10]


@pytest.mark.parametrize("cut", [1, 6, 11])
def test_a_cut_is_found_in_a_pan(cut):
    pictures = [scenery(int(t >= cut))[:, 8 * t : 320 + 8 * t] for t in range(12)]
    assert watch(pictures, 5)["cuts"].tolist() == [cut]


@pytest.mark.parametrize(
    "picture_at",
    [
        lambda world, t: world[:, 70 * t : 320 + 70 * t],
        lambda world, t: world[:, 30 * (t > 5) :][:, :320],
        lambda world, t: np.maximum(world[:, :320], 255 * (t == 5), dtype=np.uint8),
        lambda world, t: world[:, :320] // (1 if t > 5 else 3),
    ],
    ids=["whip pan", "jolt", "flash", "lamp"],
)
def test_these_are_no_cuts(picture_at):
    world = scenery(0)
    assert watch([picture_at(world, t) for t in range(12)], 5)["cuts"].tolist() == []


@pytest.mark.parametrize("sizes", [[], [(2, 2)] * 2, [(900, 4)] * 2, [(64, 48), (48, 64)]])
def test_odd_videos(sizes):
    seen = watch([np.zeros((height, width, 3), np.uint8) for width, height in sizes])
    assert seen["motions"].shape == (len(sizes), 2, 3)
    assert seen["cuts"].dtype == np.int64
