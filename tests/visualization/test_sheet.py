import numpy as np
import pytest
from helpers_pictures import BLUE, ORANGE, coloured, extent, found, grey
from helpers_video_files import encode, number_of
from PIL import Image

from mmground.errors import UserError
from mmground.io.frame import Frame
from mmground.structures.rows import Prediction, Row, Tube
from mmground.visualization import contact_sheet, timeline_plot
from mmground.visualization.panel import clock


def tiles(path):
    """The twelve 310 by 232 tiles of a 4:3 video's sheet."""
    sheet = np.asarray(Image.open(path))
    corners = [(8 + 262 * row, 8 + 318 * column) for row in range(3) for column in range(4)]
    return [sheet[y : y + 232, x : x + 310] for y, x in corners]


def shown(path):
    return [number_of(Frame.from_array(tile)) for tile in tiles(path)]


def test_the_sheet_shares_its_frames_between_the_answer_and_the_truth(tmp_path):
    # One frame a second, so that the moments are far enough apart to be reached by seeking.
    video = encode(tmp_path / "in.mp4", 60, milliseconds=range(0, 60_000, 1000), options={"g": "8"})
    truth = Row(0, "", "in", windows=((30, 33), (50, 53)))
    contact_sheet(video, tmp_path / "a.png", "A man.", found(3.5, 15.5), truth)
    assert shown(tmp_path / "a.png") == [4, 6, 8, 10, 12, 14, 30, 31, 32, 50, 51, 52]


def test_with_nothing_found_the_sheet_covers_the_video(tmp_path):
    contact_sheet(encode(tmp_path / "in.mp4", 36), tmp_path / "a.png", "A man.", Prediction(0))
    assert shown(tmp_path / "a.png") == list(range(1, 36, 3))


def test_a_tube_with_no_window_is_shown_on_its_own_frames(tmp_path):
    video = encode(tmp_path / "in.mp4", grey(40))
    tube = Tube(20, np.array([[8 + n, 12, 32 + n, 36] for n in range(12)]))
    contact_sheet(video, tmp_path / "a.png", "A man.", Prediction(0, tube=tube))
    for tile, box in zip(tiles(tmp_path / "a.png"), tube.boxes, strict=True):
        expected = box * 310 / 64 + [-1, -1, 1, 1]
        assert extent(coloured(tile, ORANGE, 0)) == pytest.approx(expected, abs=1)


def test_the_timeline_puts_each_moment_at_its_time(tmp_path):
    truth = Row(0, "", "v", windows=((1800, 1800.5),))
    timeline_plot(3600, tmp_path / "a.png", "A man.", found(900, 2700), truth)
    plot = np.asarray(Image.open(tmp_path / "a.png"))[100:]
    assert extent(coloured(plot, ORANGE, 0))[::2] == [22 + 309, 22 + 927]
    assert extent(coloured(plot, BLUE, 0))[::2] == [640, 645]


def test_a_sheet_spares_its_input_and_names_a_bad_output(tmp_path):
    (tmp_path / "frames").mkdir()
    picture = tmp_path / "frames/1.png"
    Image.new("RGB", (8, 8)).save(picture)
    for video, out in (picture, picture), (picture.parent, picture.with_stem("sheet")):
        with pytest.raises(UserError, match=r"one of the inputs|join the video's frames"):
            contact_sheet(video, out, "A man.", found(0, 1))
    assert [Image.open(path).size for path in picture.parent.iterdir()] == [(8, 8)]
    for out in tmp_path / "sheet.txt", picture / "sheet.png":
        with pytest.raises(UserError, match=r"cannot (write|be written)"):
            contact_sheet(picture, out, "A man.", found(0, 1))
    for name in "a.JPG", "a.webp":
        contact_sheet(picture, tmp_path / name, "A man.", found(0, 1))
        assert Image.open(tmp_path / name).width == 1280


def test_times_read_as_on_a_player():
    times = [clock(0), clock(59.97), clock(61.24), clock(3725, 0)]
    assert times == ["0:00.0", "1:00.0", "1:01.2", "1:02:05"]
