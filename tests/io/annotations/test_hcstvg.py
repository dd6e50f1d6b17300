import json

import numpy as np
import pytest
from helpers_annotations import plain, write_json
from helpers_video import write_video

from mmground.io.annotations import read_annotations

LABELS = {"st_frame": 11, "st_time": 0.4, "ed_time": 1.0, "bbox": [[10, 20, 30, 40]] * 5}
V1 = {"caption": "a man waves", "img_num": 30, "width": 100, "height": 80, **LABELS}
V2 = {"English": "a man waves", "img_num": 30, "img_size": [80, 100, 3], "ed_frame": 25, **LABELS}


def read(folder, video, **options):
    return read_annotations(write_json(folder / "a.json", {"1_x.y.mp4": video}), **options)


@pytest.mark.parametrize(("video", "name"), [(V1, "hcstvg_v1"), (V2, "hcstvg_v2")])
def test_frames_count_from_one_and_the_boxes_give_the_end(tmp_path, video, name):
    annotations = read(tmp_path, video)
    (row,) = annotations.rows
    assert (annotations.format, row.qid, row.vid) == (name, "1_x.y", "1_x.y")
    assert (row.tube.start_frame, row.tube.boxes.tolist()) == (10, [[10, 20, 40, 60]] * 5)
    assert row.windows == ((0.4, 0.6),)
    assert annotations.mended == {"frame_rates_estimated": 1}


def test_the_frame_rate_is_the_videos_whatever_its_extension(tmp_path):
    write_video(tmp_path / "videos/0/1_x.y.mkv", np.zeros((30, 80, 100, 3), np.uint8), fps=10)
    annotations = read(tmp_path, V1)
    assert annotations.rows[0].windows[0] == pytest.approx((1.0, 1.5))
    assert not annotations.mended


def test_a_corrupt_video_leaves_the_labels_usable(tmp_path):
    (tmp_path / "1_x.y.mp4").write_bytes(b"not a video")
    assert read(tmp_path, V1).rows[0].windows == ((0.4, 0.6),)


def test_a_tube_from_the_first_frame_takes_its_rate_from_the_end_time(tmp_path):
    assert read(tmp_path, {**V1, "st_frame": 1, "st_time": 0}).rows[0].windows == ((0, 1),)


@pytest.mark.parametrize("video", [V1, V2])
def test_boxes_and_ends_are_mended_and_counted(tmp_path, video):
    boxes = [[40, 60, -30, -40], [-5, 70, 200, 30], [1, 1, 1, 1]]
    annotations = read(tmp_path, {**video, "bbox": boxes, "st_frame": 0, "img_num": 2})
    tube = annotations.rows[0].tube
    assert (tube.start_frame, tube.boxes.tolist()) == (0, [[10, 20, 40, 60], [0, 70, 100, 80]])
    for repair in ("boxes_flipped", "boxes_clipped", "starts_clipped", "ends_clipped"):
        assert annotations.mended[repair] == 1


@pytest.mark.parametrize(
    "change", [{"bbox": []}, {"bbox": [[1, 2, 3]]}, {"st_frame": None}, {"st_frame": 31}]
)
def test_broken_labels_are_a_fault_only_when_labels_are_read(tmp_path, change):
    assert [fault.qid for fault in read(tmp_path, {**V1, **change}).faults] == ["1_x.y"]
    rows = plain(read(tmp_path, {**V1, **change}, labels=False).rows)
    unlabelled = {"caption": "a man waves", "width": 100, "height": 80}
    assert rows == plain(read(tmp_path, unlabelled).rows)
    assert [rows[0] | {"size": None}] == plain(read(tmp_path, "a man waves").rows)


def test_a_video_listed_twice_is_not_silently_dropped(tmp_path):
    (tmp_path / "a").write_text(f'{{"a.mp4": {json.dumps(V1)}, "a.mp4": {json.dumps(V1)}}}')
    annotations = read_annotations(tmp_path / "a")
    assert len(annotations.rows) == 1
    assert "same qid" in str(annotations.faults[0])
