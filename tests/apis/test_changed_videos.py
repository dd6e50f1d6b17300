"""Videos that were changed after they were labelled, through the commands that use a config."""

import json

from helpers_runs import tiny_config

from mmground.apis.ground import ground_file
from mmground.apis.inferencer import Grounder
from mmground.apis.prepare import check_config
from mmground.apis.runs import evaluate, last_checkpoint
from mmground.apis.score import score
from mmground.io.video import probe


def test_labels_at_twice_the_size_score_the_same(generated, trained_run, tmp_path):
    config, checkpoint = tiny_config(generated, tmp_path / "run"), last_checkpoint(trained_run)
    ann = generated / config.ann_files.test
    expected = evaluate(config, checkpoint)["m_vIoU"]
    videos = json.loads(ann.read_text())
    for video in videos.values():
        video.update(width=2 * video["width"], height=2 * video["height"])
        video["bbox"] = [[2 * side for side in box] for box in video["bbox"]]
    ann.write_text(json.dumps(videos))
    assert evaluate(config, checkpoint)["m_vIoU"] == expected > 0

    pred = tmp_path / "pred.jsonl"
    ground_file(lambda: Grounder(checkpoint=checkpoint), str(ann), str(pred), keep=[])
    beside = score(ann, pred)
    assert abs(beside["m_vIoU"] - expected) < 0.05  # Written boxes are rounded.
    without_videos = ann.rename(tmp_path / ann.name)
    assert score(without_videos, pred)["m_vIoU"] == beside["m_vIoU"]


def test_check_finds_deep_damage_before_any_preparation(generated, tmp_path, monkeypatch):
    monkeypatch.setenv("MMGROUND_CACHE", str(tmp_path / "empty"))
    path = generated / "videos" / "train_0003.mp4"
    data = bytearray(path.read_bytes())
    middle = len(data) * 3 // 4
    data[middle : middle + 300] = bytes(300)
    path.write_bytes(data)
    assert probe(path).duration
    (fault,) = check_config(tiny_config(generated, tmp_path / "run"))["faults"]
    assert "train_0003.mp4: the video is damaged" in fault
