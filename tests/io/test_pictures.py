import numpy as np
import pytest
from helpers_video_files import number_of, numbered
from PIL import Image

from mmground.errors import VideoError
from mmground.io.video import probe, read_frames


def test_a_folder_is_read_in_natural_order(tmp_path):
    for number in range(12):
        size = (128, 96) if number == 5 else (64, 48)
        suffix = "JPG" if number % 2 else "png"
        Image.fromarray(numbered(number, *size)).save(tmp_path / f"кадр %d {number}.{suffix}")
    (tmp_path / "._0.png").write_text("macOS metadata")
    (tmp_path / "notes.txt").write_text("not a frame")
    frames = list(read_frames(tmp_path))
    assert [number_of(frame) for frame in frames] == list(range(12))
    assert {frame.image.shape for frame in frames} == {(48, 64, 3)}
    assert probe(tmp_path) == (64, 48, 0.48)
    part = read_frames(tmp_path, start=0.21, stop=0.28)
    assert [(f.index, f.time, f.width) for f in part] == [(5, 0.2, 64), (6, 0.24, 64)]


def test_a_photograph_is_turned_upright(tmp_path):
    picture = np.zeros((48, 64, 3), np.uint8)
    picture[:16, :16] = 255
    exif = Image.Exif()
    exif[0x0112] = 6  # Show turned clockwise.
    Image.fromarray(picture).save(tmp_path / "50%.jpg", exif=exif)
    (frame,) = read_frames(tmp_path / "50%.jpg")
    assert (frame.width, frame.height, frame.time, frame.end_time) == (48, 64, 0, 0.04)
    assert frame.image[:14, -14:].min() > 240


@pytest.mark.parametrize(
    ("pixels", "level"),
    [(np.full((5, 7), 0x8080, np.uint16), 128), (np.zeros((5, 7, 4), np.uint8), 255)],
    ids=["16-bit grey", "transparent"],
)
def test_other_pixel_kinds(tmp_path, pixels, level):
    Image.fromarray(pixels).save(tmp_path / "a.png")
    np.testing.assert_array_equal(
        next(read_frames(tmp_path / "a.png")).image, np.full((5, 7, 3), level)
    )


@pytest.mark.parametrize("name", ["a.png", "a.webp"])
def test_an_animation_gives_all_its_frames(tmp_path, name):
    first, *rest = (Image.fromarray(numbered(number)) for number in range(3))
    first.save(tmp_path / name, save_all=True, append_images=rest, duration=[100, 300, 50])
    frames = [(number_of(f), f.end_time) for f in read_frames(tmp_path / name)]
    assert frames == [(0, 0.1), (1, 0.4), (2, 0.45)]


def test_a_damaged_frame_is_named(tmp_path):
    for number in range(3):
        Image.fromarray(numbered(number)).save(tmp_path / f"{number}.jpg")
    (tmp_path / "1.jpg").write_bytes((tmp_path / "1.jpg").read_bytes()[:-200])
    with pytest.raises(VideoError, match=r"1\.jpg: damaged"):
        list(read_frames(tmp_path))


def test_a_folder_with_no_pictures(tmp_path):
    with pytest.raises(VideoError, match="no pictures"):
        list(read_frames(tmp_path))


@pytest.mark.parametrize("side", [9000, 60000])
def test_a_huge_picture_is_refused_from_its_header(tmp_path, side):
    (tmp_path / "a.pgm").write_text(f"P5 {side} {side} 255\n")
    with pytest.raises(VideoError, match="over the limit"):
        list(read_frames(tmp_path / "a.pgm"))
