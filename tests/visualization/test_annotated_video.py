import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from helpers_pictures import BLUE, ORANGE, WHITE, coloured, extent, found, grey
from helpers_video_files import encode, number_of
from PIL import Image

from mmground.errors import UserError, VideoError
from mmground.io.sound import SAMPLE_RATE, read_sound
from mmground.io.video import VideoHeader, probe, read_frames
from mmground.structures.rows import Prediction, Row, Tube
from mmground.visualization import answer, contact_sheet, cut_clip, render_video


def pictures_of(path):
    return [frame.image for frame in read_frames(path)]


def test_boxes_land_on_their_pixels_and_frames(tmp_path):
    video = encode(tmp_path / "in.mp4", grey(6))
    prediction = found(0.04, 0.12, 1, [[4, 6, 20, 30], [10, 8, 30, 40]])
    truth = Row(0, "", "in", windows=((0.08, 0.16),), tube=Tube(2, np.array([[40, 5, 60, 25]] * 2)))
    render_video(video, tmp_path / "out.mp4", "A man.", prediction, truth)
    # Ten times the size, with lines that reach 2 pixels to each side of an edge.
    oranges = {1: [38, 58, 202, 302], 2: [98, 78, 302, 402]}
    blues = dict.fromkeys([2, 3], (398, 48, 602, 252))
    pictures = pictures_of(tmp_path / "out.mp4")
    assert len(pictures) == 6
    for index, picture in enumerate(pictures):
        for colour, boxes in (ORANGE, oranges), (BLUE, blues):
            expected = pytest.approx(boxes[index], abs=1) if index in boxes else None
            assert extent(coloured(picture[:480], colour)) == expected


def test_a_turned_video_gets_its_box_on_the_upright_picture(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(grey(1)[0]).save(tmp_path / "in.jpg", exif=exif)
    render_video(tmp_path / "in.jpg", tmp_path / "out.mp4", "", found(0, 1, 0, [[8, 40, 40, 60]]))
    (picture,) = pictures_of(tmp_path / "out.mp4")
    assert picture.shape[1] == 480
    assert extent(coloured(picture[:640], ORANGE)) == pytest.approx([78, 398, 402, 602], abs=1)


def test_4k_is_halved_with_its_box(tmp_path):
    Image.new("RGB", (3840, 2160), "grey").save(tmp_path / "in.jpg")
    prediction = found(0, 1, 0, [[1000, 400, 3000, 2000]])
    render_video(tmp_path / "in.jpg", tmp_path / "out.mp4", "A man.", prediction)
    (picture,) = pictures_of(tmp_path / "out.mp4")
    assert picture.shape[1] == 1920
    assert extent(coloured(picture[:1080], ORANGE)) == pytest.approx([494, 194, 1506, 1006], abs=1)


def test_the_playhead_and_the_frame_follow_uneven_times(tmp_path):
    milliseconds = [0, 100, 500, 600, 900, 960]
    video = encode(tmp_path / "in.mkv", grey(6), milliseconds=milliseconds)
    render_video(video, tmp_path / "out.mp4", "", found(0.5, 0.9))
    frames = list(read_frames(tmp_path / "out.mp4"))
    assert [round(1000 * frame.time) for frame in frames] == milliseconds
    for frame in frames:
        # With no tube, the whole picture is framed during the moment.
        assert coloured(frame.image[:480], ORANGE).any() == (frame.index in (2, 3))
        bar = coloured(frame.image[480:], ORANGE)
        row = bar.sum(axis=1).argmax()
        share = (np.array(extent(bar[row : row + 1])[::2]) - 18) / 604
        assert share == pytest.approx([0.5, 0.9], abs=0.01)
        playhead = frame.image[480 + row].min(axis=1).argmax()
        assert (playhead - 18) / 604 == pytest.approx(frame.time, abs=0.005)


@pytest.mark.parametrize(
    "prediction",
    [
        Prediction(0),
        Prediction(0, np.array([[np.nan, 1, 0.5]]), seeks_tube=True),
        found(5, 9, 0, [[np.nan] * 4, [70, 0, 90, 20], [-1e30, -9, -1, -1]]),
    ],
)
def test_nothing_is_drawn_where_nothing_was_found(tmp_path, prediction):
    video = encode(tmp_path / "in.mp4", grey(3))
    render_video(video, tmp_path / "out.mp4", "A unicorn.", prediction)
    for picture in pictures_of(tmp_path / "out.mp4"):
        assert coloured(picture[:470], (100, 100, 100), 6).all()
        assert coloured(picture[480:510], WHITE).any()


@pytest.mark.parametrize("size", [(2, 2), (2, 700), (700, 2), (33, 17)])
def test_any_shape_is_drawn(tmp_path, size):
    Image.new("RGB", size).save(tmp_path / "in.png")
    render_video(tmp_path / "in.png", tmp_path / "out.mp4", "A man. " * 99, found(0, 1))
    contact_sheet(tmp_path / "in.png", tmp_path / "out.png", "A man. " * 99, found(0, 1))
    assert probe(tmp_path / "out.mp4").width >= 400 and probe(tmp_path / "out.png").width == 1280


def loud_seconds(path):
    loud = np.flatnonzero(np.abs(np.concatenate(list(read_sound(path)), axis=1)[0]) > 0.1)
    return loud[[0, -1]] / SAMPLE_RATE


def test_a_clip_has_its_frames_and_both_keep_the_sound_in_step(tmp_path):
    seconds = np.arange(44100) / 44100
    beep = np.sin(2000 * seconds) * ((seconds > 0.5) & (seconds < 0.6)) / 2
    video = encode(tmp_path / "in.mp4", 25, sound=(0, beep))
    cut_clip(video, tmp_path / "clip.mp4", (0.4, 0.8))
    frames = list(read_frames(tmp_path / "clip.mp4"))
    assert list(map(number_of, frames)) == list(range(10, 20))
    assert (frames[0].width, frames[0].height, frames[-1].end_time) == (64, 48, 0.4)
    assert loud_seconds(tmp_path / "clip.mp4") == pytest.approx([0.1, 0.2], abs=0.01)

    render_video(video, tmp_path / "out.mp4", "A beep.", found(0.5, 0.6))
    assert loud_seconds(tmp_path / "out.mp4") == pytest.approx([0.5, 0.6], abs=0.01)


def test_a_window_is_cut_to_the_video_or_refused(tmp_path):
    video = encode(tmp_path / "in.mp4", 10)
    cut_clip(video, tmp_path / "all.mp4", (-1, 9))
    assert probe(tmp_path / "all.mp4").duration == pytest.approx(0.4)
    for window in (0.4, 2), (0.3, 0.1), (0.2, 0.2), (np.nan, 1), (0, np.nan):
        with pytest.raises(UserError, match=r"in\.mp4: nothing lies from"):
            cut_clip(video, tmp_path / "none.mp4", window)
    assert not (tmp_path / "none.mp4").exists()


@pytest.mark.parametrize("claim", [0, 0.1, 99])
def test_the_length_does_not_rest_on_the_header(tmp_path, monkeypatch, claim):
    monkeypatch.setattr(answer, "probe", lambda path: VideoHeader(64, 48, claim))
    assert answer.video_length(encode(tmp_path / "in.mp4", 30)) == pytest.approx(1.2)


@pytest.mark.parametrize(
    "write",
    [
        lambda video, out: render_video(video, out, "A man.", found(0, 1)),
        lambda video, out: cut_clip(video, out, (0, 1)),
    ],
)
def test_the_input_is_never_overwritten(tmp_path, write):
    video = encode(tmp_path / "in.mp4", 3)
    before = video.read_bytes()
    (tmp_path / "soft.mp4").symlink_to(video)
    os.link(video, tmp_path / "hard.mp4")
    for name in "in.mp4", "soft.mp4", "hard.mp4", "absent/../in.mp4":
        with pytest.raises(UserError, match="is one of the inputs"):
            write(video, tmp_path / name)
    assert video.read_bytes() == before
    with pytest.raises(VideoError, match=r"gone\.mp4"):
        write(tmp_path / "gone.mp4", tmp_path / "out.mp4")
    with pytest.raises(UserError, match="cannot be written"):
        write(video, video / "out.mp4")


def test_frames_are_not_kept(tmp_path):
    video = encode(tmp_path / "in.mp4", grey(60))
    render_video(video, tmp_path / "out.mp4", "A man.", found(0, 1), window=(0, 0.1))
    tracemalloc.start()
    render_video(video, tmp_path / "out.mp4", "A man.", found(0, 1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * 640 * 480 * 3


def test_drawing_needs_no_torch():
    program = "import sys, mmground.visualization, mmground.apis.app; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
