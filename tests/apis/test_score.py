import subprocess
import sys

import pytest
from helpers_annotations import row, write_lines

from mmground.apis.score import score
from mmground.errors import UserError


@pytest.fixture
def ann(tmp_path):
    return write_lines(tmp_path / "a.jsonl", row(7, duration=10, relevant_windows=[[0, 20]]))


def predict(folder, qid):
    return write_lines(folder / "p.jsonl", {"qid": qid, "pred_relevant_windows": [[0, 8, 1]]})


def test_scores_against_the_clipped_end_and_says_so(tmp_path, ann, capsys):
    assert score(ann, predict(tmp_path, "7"))["mIoU"] == 80
    assert capsys.readouterr() == ("", f"{ann}: ends clipped: 1\n")


def test_predictions_for_another_file_are_refused(tmp_path, ann):
    with pytest.raises(UserError, match="the first are 8 and 7"):
        score(ann, predict(tmp_path, 8))


def test_score_and_check_load_no_heavy_library(tmp_path, ann):
    script = """
import sys
from mmground.apis.check import check_annotations
from mmground.apis.score import score
check_annotations(sys.argv[1]), score(*sys.argv[1:])
print(sorted({"torch", "mmengine", "scipy", "av"} & set(sys.modules)))
"""
    command = [sys.executable, "-c", script, ann, predict(tmp_path, 7)]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "[]\n"
