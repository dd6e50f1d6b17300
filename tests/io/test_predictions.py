import json

import numpy as np
import pytest
from helpers_annotations import write_lines

from mmground.errors import UserError
from mmground.io.predictions import prediction_to_json, read_predictions, write_predictions
from mmground.structures.rows import Prediction, Row, Tube

WINDOWS = np.array([[1, 2.5, 0.5]], np.float32)


def test_a_line_with_its_row_is_a_qvhighlights_submission():
    line = prediction_to_json(Prediction("7", WINDOWS, np.array([0.25, -1])), Row(7, "a dog", "v"))
    assert line == {
        "qid": 7,
        "query": "a dog",
        "vid": "v",
        "pred_relevant_windows": [[1, 2.5, 0.5]],
        "pred_saliency_scores": [0.25, -1],
    }


def test_a_file_keeps_moments_tubes_and_nothing_found_apart(tmp_path):
    tube = Tube(np.int64(3), np.array([[0.1, 2, 3, 4]], np.float32))
    written = [
        Prediction(1, WINDOWS / 3),
        Prediction("b", seeks_tube=True),
        Prediction(3, tube=tube),
    ]
    write_predictions(tmp_path / "new/p.jsonl", written, [Row(3, "a dog", "v")])
    lines = [*map(json.loads, (tmp_path / "new/p.jsonl").read_text().splitlines())]
    assert [line.get("pred_tube", "absent") for line in lines] == [
        "absent",
        None,
        {"start_frame": 3, "boxes": [[0.1, 2, 3, 4]]},
    ]
    read = read_predictions(tmp_path / "new/p.jsonl")
    assert [(each.qid, each.seeks_tube) for each in read] == [(1, False), ("b", True), (3, True)]
    assert read[0].windows.tolist() == (WINDOWS / 3).tolist()
    assert read[1].windows.shape == (0, 3)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def predictions():
        yield Prediction(1)
        raise OSError(28, "No space left on device")

    path = write_lines(tmp_path / "p.jsonl", "old")
    with pytest.raises(UserError, match="No space left"):
        write_predictions(path, predictions(), [])
    assert ([*tmp_path.iterdir()], path.read_text()) == ([path], "old\n")


def test_bad_lines_are_named_and_left_out(tmp_path, capsys):
    path = write_lines(
        tmp_path / "p.jsonl",
        {"qid": 1, "pred_relevant_windows": [[1, 2]]},
        {"qid": 2, "pred_relevant_windows": [[1, float("nan"), 1]]},
        {"pred_tube": None},
        '{"qid": 4, "pred_rel',
    )
    assert [each.windows.tolist() for each in read_predictions(path)] == [[[1, 2, 0]]]
    out, err = capsys.readouterr()
    assert out == ""
    assert all(f"{path}, line {number}" in err for number in (2, 3, 4))


@pytest.mark.parametrize("lines", [[], [{"qid": 1, "relevant_windows": [[1, 2]]}]])
def test_a_file_without_predictions_is_refused(tmp_path, lines):
    with pytest.raises(UserError, match="no usable predictions"):
        read_predictions(write_lines(tmp_path / "p.jsonl", *lines))
