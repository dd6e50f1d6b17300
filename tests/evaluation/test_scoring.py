import numpy as np
import pytest
from helpers_annotations import row, write_lines

from mmground.errors import UserError
from mmground.evaluation import score_predictions
from mmground.io.annotations import read_annotations
from mmground.structures.rows import Prediction, Tube

BOX = [0, 0, 10, 10]
TEN_SECONDS = {"relevant_windows": [[0, 10]]}
TEN_FRAMES = {**TEN_SECONDS, "tube": {"start_frame": 0, "boxes": [BOX] * 10}}


@pytest.fixture
def score(tmp_path):
    def score(rows, *predictions):
        return score_predictions(read_annotations(write_lines(tmp_path / "a", *rows)), predictions)

    return score


def moment(qid, end, **fields):
    return Prediction(qid, np.array([[0, end, 1.0]]), **fields)


def tube(qid, frames):
    return moment(qid, frames, tube=Tube(0, np.array([BOX] * frames)))


def test_a_moment_model_gets_no_tube_metrics(score):
    # IoU 0.5 passes 1 of mAP's 10 thresholds, and 0.8 passes 7.
    assert score([row(1, **TEN_FRAMES), row(2, **TEN_FRAMES)], moment(1, 5), moment(2, 8)) == {
        "R1@0.1": 100,
        "R1@0.3": 100,
        "R1@0.5": 100,
        "R1@0.7": 50,
        "mIoU": 65,
        "mAP": 40,
        "mAP@0.5": 100,
        "mAP@0.75": 50,
    }


def test_tube_thresholds_are_strict(score):
    rows = [row(qid, **TEN_FRAMES) for qid in range(4)]
    scores = score(rows, tube(0, 1), tube(1, 3), tube(2, 5), tube(3, 10))
    for name in ("vIoU", "tIoU"):
        assert [scores[f"{name}@{at}"] for at in (0.1, 0.3, 0.5)] == [75, 50, 25]
        assert scores[f"m_{name}"] == 47.5


def test_a_tube_model_that_finds_nothing_gets_every_metric_as_zero(score):
    nothing = score([row(1, **TEN_FRAMES)], Prediction(1, seeks_tube=True))
    perfect = score([row(1, **TEN_FRAMES)], tube(1, 10))
    assert nothing == dict.fromkeys(perfect, 0)
    assert set(perfect.values()) == {100}


def test_intervals_without_boxes_give_tiou_alone(score, capsys):
    assert "m_vIoU" not in score([row(1, **TEN_SECONDS)], tube(1, 4))
    scores = score([row(1, **TEN_SECONDS), row(2, **TEN_FRAMES)], tube(1, 4), tube(2, 8))
    assert (scores["m_tIoU"], scores["m_vIoU"]) == (60, 80)
    assert "Rows without boxes, left out of vIoU (1): 1" in capsys.readouterr().err


def test_nothing_that_goes_wrong_flatters_the_score(score, capsys):
    rows = [row(qid, **TEN_SECONDS) for qid in (7, "twice", "missing", "nan")]
    rows.append(row("bad", relevant_windows=[[5, 1]]))
    answers = [moment(qid, 10) for qid in ("7", "bad", "stranger")]
    scores = score(rows, *answers, moment("twice", 0), moment("twice", 10), moment("nan", np.nan))
    assert set(scores.values()) == {20}
    out, err = capsys.readouterr()
    assert out == ""
    for line in (
        "line 5 (qid bad)",
        "Missing predictions, counted as misses (1): missing",
        "NaN or infinity, counted as misses (1): nan",
        "of which the first counts (1): twice",
        "Unknown prediction ids, ignored (1): stranger",
    ):
        assert line in err


def test_an_id_may_carry_the_videos_extension(score):
    assert score([row("1_x", **TEN_SECONDS)], moment("1_x.mkv", 10))["mIoU"] == 100


def test_kinds_are_scored_apart_with_their_own_bad_rows(score):
    rows = [
        row(1, kind="declarative", **TEN_FRAMES),
        row(2, kind="interrogative", **TEN_FRAMES),
        row(3, kind="interrogative", query="", **TEN_FRAMES),
    ]
    scores = score(rows, tube(1, 10), tube(2, 5), tube(3, 10))
    assert [scores[f"m_vIoU{kind}"] for kind in ("", "-declarative", "-interrogative")] == [
        50,
        100,
        25,
    ]


def test_ratings_bring_highlights_and_the_breakdown_by_length(score, capsys):
    labels = {"relevant_clip_ids": [0, 1], "saliency_scores": [[3, 3], [4, 3]], "duration": 60}
    rows = [row(1, relevant_windows=[[0, 10], [20, 50]], **labels)]
    scores = score(rows, moment(1, 10, saliency_scores=-np.arange(30.0)))
    assert (scores["HL-Hit1"], scores["HL-Hit1-Good"]) == (0, 100)
    assert (scores["HL-mAP"], scores["HL-mAP-Fair"]) == (25, 100)
    assert (scores["mAP@0.95"], scores["mAP-short"], scores["R1@0.55-middle"]) == (50, 100, 0)
    assert "mAP-long" not in scores
    assert capsys.readouterr().err == ""

    assert "HL-mAP" not in score(rows, moment(1, 10))
    assert "mAP" not in score(rows, Prediction(1, saliency_scores=np.ones(60)))
    assert "one clip every 2 s" in capsys.readouterr().err


def test_a_file_without_labels_cannot_be_scored(score):
    with pytest.raises(UserError, match="no labels"):
        score([row(1)], moment(1, 10))
