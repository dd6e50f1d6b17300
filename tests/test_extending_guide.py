"""The files of docs/extending.md, as a user would save them in a folder of their own."""

import re
import sys
from pathlib import Path

import helpers_search  # noqa: F401  Registers ColourWords.
import pytest

from mmground import Grounder
from mmground.apis.runs import evaluate, train
from mmground.engine.config import load_config

PAGE = Path(__file__).parents[1] / "docs/extending.md"
SMALL = {
    "ann_files": dict(train="train.json", val="val.json", test="test.json"),
    "front_end.text": dict(_delete_=True, type="ColourWords"),
    "model": dict(token_width=5, width=16, ffn_width=16),
    "train_cfg.max_epochs": 1,
}


@pytest.fixture(autouse=True)
def users_folder(tmp_path, monkeypatch):
    for text, name in re.findall(r"```python\n(# (\S+)\n.*?)```", PAGE.read_text("utf-8"), re.S):
        (tmp_path / name).write_text(text, "utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())


def test_the_encoder_trains_and_answers(generated):
    checkpoint = train(load_config("my_encoder.py", generated, options=SMALL))
    row = Grounder("my_encoder.py", checkpoint, SMALL)(generated / "videos/test_0000.mp4", "a man")
    assert len(row["pred_saliency_scores"]) == 20  # Ten seconds, in clips of half a second.


def test_the_detectors_boxes_are_the_answer(generated):
    config = load_config("my_detector.py", generated, options={"ann_files.test": "test.json"})
    assert 0 < evaluate(config)["m_vIoU"] < 5  # An actor fills 1% to 5% of the picture.


def test_the_data_base_joins_the_shipped_bases():
    config = load_config("qd_detr_kitchens.py")
    assert (Path(config.data_root).name, config.model.type) == ("kitchens", "QDDETR")
