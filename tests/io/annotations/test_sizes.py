"""Videos that were resized after they were labelled."""

import shutil
from fractions import Fraction

import numpy as np
import pytest
from helpers_annotations import row, write_json, write_lines
from helpers_video_files import encode

from mmground.apis.check import check_annotations
from mmground.apis.score import score
from mmground.errors import UserError
from mmground.io.annotations import read_annotations
from mmground.io.predictions import write_predictions
from mmground.structures.rows import Prediction, Tube

LARGE, SMALL = [128, 96, 256, 192], [32, 24, 64, 48]


def tube(box, **more):
    return {"start_frame": 0, "boxes": [box] * 2, **more}


def own(folder):
    return write_lines(folder / "a.jsonl", row("clip", width=256, height=192, tube=tube(LARGE)))


def hcstvg(folder, **fields):
    labels = {"bbox": [[128, 96, 128, 96]] * 2, "st_frame": 1}
    return write_json(folder / "a.json", {"clip.mp4": labels | fields})


def vidstg(folder):
    box = {"tid": 0, "bbox": dict(zip(("xmin", "ymin", "xmax", "ymax"), LARGE, strict=True))}
    write_json(folder / "vidor/clip.json", {"trajectories": [[box]] * 2})
    relation = {
        **{"vid": "clip", "fps": 25, "width": 256, "height": 192},
        "temporal_gt": {"begin_fid": 0, "end_fid": 2},
        "captions": [{"description": "a dog", "target_id": 0}],
    }
    return write_json(folder / "a.json", [relation])


@pytest.fixture(autouse=True)
def shrunk(tmp_path):
    (tmp_path / "videos").mkdir()
    return encode(tmp_path / "videos/clip.mp4", 4)  # 64x48


@pytest.mark.parametrize(
    "write",
    [
        own,
        vidstg,
        lambda folder: hcstvg(folder, caption="a dog", width=256, height=192),
        lambda folder: hcstvg(folder, English="a dog", img_size=[192, 256, 3]),
    ],
)
def test_boxes_follow_the_video_and_scores_need_no_video(tmp_path, write):
    path, pred = write(tmp_path), tmp_path / "pred.jsonl"
    assert read_annotations(path).rows[0].tube.boxes.tolist() == [SMALL] * 2
    assert check_annotations(path)["mended"] == {"tubes_rescaled": 1}
    rows = read_annotations(path, labels=False).rows
    write_predictions(pred, [Prediction(rows[0].qid, tube=Tube(0, np.array([SMALL] * 2)))], rows)
    assert score(path, pred)["m_vIoU"] == 100
    shutil.rmtree(tmp_path / "videos")
    assert score(path, pred)["m_vIoU"] == 100


def test_predictions_made_on_the_original_videos(tmp_path):
    pred = tmp_path / "pred.jsonl"
    write_lines(pred, {"qid": "clip", "pred_tube": tube(LARGE, width=256, height=192)})
    assert score(own(tmp_path), pred)["m_vIoU"] == 100
    write_lines(pred, {"qid": "clip", "pred_tube": tube(LARGE)})
    with pytest.raises(UserError, match="were resized"):
        score(own(tmp_path), pred)


def test_another_shape_is_not_guessed_at(tmp_path):
    path = write_lines(tmp_path / "a.jsonl", row(width=320, height=180, tube=tube(SMALL)))
    (fault,) = read_annotations(path).faults
    assert "drawn on a 320x180 picture, but the video is 64x48" in fault.problem
    assert len(read_annotations(path, labels=False).rows) == 1


def test_labels_in_stored_pixels_that_are_not_square(tmp_path, shrunk):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    encode(shrunk, 4, prepare=widen)
    path = write_lines(tmp_path / "a.jsonl", row(width=64, height=48, tube=tube(SMALL)))
    assert read_annotations(path).rows[0].tube.boxes[0].tolist() == [48, 24, 96, 48]


def test_without_a_size_boxes_far_outside_speak_for_their_video(tmp_path, shrunk):
    shutil.copy(shrunk, shrunk.with_stem("other"))
    path = write_lines(
        tmp_path / "a.jsonl",
        row(1, tube=tube([0, 0, 20, 20])),
        row(2, tube=tube(LARGE)),
        row(3),
        row(4, vid="other", tube=tube([50, -5, 72, 55])),
    )
    annotations = read_annotations(path)
    assert [each.qid for each in annotations.rows] == [3, 4]
    assert [fault.where for fault in annotations.faults] == ["line 1", "line 2"]
    assert "qid 2 lie well outside this video's 64x48" in annotations.faults[0].problem
