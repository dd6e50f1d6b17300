import json
import shutil

import numpy as np
import pytest
import torch
from filelock import FileLock
from helpers_runs import TINY, as_flags, same_weights, tiny_config, weights
from helpers_video import write_video

from mmground.apis.action_trimming import trim_actions
from mmground.apis.prepare import check_config, prepare
from mmground.apis.runs import evaluate, train
from mmground.apis.score import score
from mmground.cli import main
from mmground.engine.checkpoint import read_checkpoint
from mmground.engine.config import load_config
from mmground.errors import UserError
from mmground.models.tube import TemporalReferral

LAST = "epoch_8.pth"


def stopped_after(run, epoch, folder):
    folder.mkdir()
    shutil.copy(run / f"epoch_{epoch}.pth", folder)
    (folder / f".{'0' * 32}.partial.pth").write_bytes(b"the next one, cut off")
    return folder


def test_no_box_or_interval_reaches_training(generated, trained_run, tmp_path):
    labelled = json.loads((generated / "train.json").read_text())
    captions = {name: {"caption": entry["caption"]} for name, entry in labelled.items()}
    (generated / "train.json").write_text(json.dumps(captions))
    assert same_weights(train(tiny_config(generated, tmp_path / "run")), trained_run / LAST)
    assert not same_weights(trained_run / "epoch_7.pth", trained_run / LAST)


@pytest.mark.parametrize(
    "options",
    [{"ann_files.val": None}, {"train_cfg.val_interval": 1}, {"train_dataloader.num_workers": 1}],
    ids=str,
)
def test_validation_and_persistent_workers_change_nothing(
    generated, trained_run, tmp_path, options
):
    assert same_weights(
        train(tiny_config(generated, tmp_path / "run", options)), trained_run / LAST
    )


@pytest.mark.parametrize("epoch", [1, 4, 5, 8])
def test_a_resumed_run_ends_as_an_unbroken_one(generated, trained_run, tmp_path, epoch):
    folder = stopped_after(trained_run, epoch, tmp_path / "run")
    assert same_weights(train(tiny_config(generated, folder), resume=True), trained_run / LAST)


def test_a_run_resumed_with_more_epochs_follows_its_schedulers(generated, tmp_path):
    def run(name, epochs):
        config = tiny_config(generated, tmp_path / name, {"ann_files.val": None})
        config.train_cfg = dict(type="EpochTrainLoop", max_epochs=epochs)
        config.param_scheduler = [
            dict(type="LinearLR", by_epoch=False, end=5),
            dict(type="StepLR", step_size=2),
        ]
        return train(config, resume=True)

    run("extended", 2)
    assert same_weights(run("extended", 4), run("unbroken", 4))


def test_another_runs_folder_is_refused(generated, trained_run, tmp_path):
    folder = stopped_after(trained_run, 1, tmp_path / "run")
    with pytest.raises(UserError, match="--resume"):
        train(tiny_config(generated, folder))
    with pytest.raises(UserError, match="another model"):
        train(tiny_config(generated, folder, {"model.trm.alpha": 1}), resume=True)
    with FileLock(folder / ".lock"), pytest.raises(UserError, match="Another run is training"):
        train(tiny_config(generated, folder), resume=True)
    assert [path.name for path in folder.glob("[!.]*.pth")] == ["epoch_1.pth"]


def test_a_loss_that_is_not_finite_stops_before_saving(
    generated, trained_run, tmp_path, monkeypatch
):
    def broken(self, batch):
        return {"loss_margin": self.generator.width.bias.sum() * torch.nan}

    monkeypatch.setattr(TemporalReferral, "loss", broken)
    folder = stopped_after(trained_run, 1, tmp_path / "run")
    with pytest.raises(UserError, match="became nan in epoch 2"):
        train(tiny_config(generated, folder), resume=True)
    assert [path.name for path in folder.glob("*.pth")] == ["epoch_1.pth"]


def test_the_best_and_the_newest_checkpoints_are_kept(generated, tmp_path):
    options = {"default_hooks.checkpoint": dict(max_keep_ckpts=2, save_best="m_vIoU")}
    config = tiny_config(generated, tmp_path / "run", options | {"ann_files.test": "val.json"})
    last = train(config)
    best = last.with_name("best.pth")
    assert {path.name for path in last.parent.glob("*.pth")} == {best.name, "epoch_7.pth", LAST}
    best_score = read_checkpoint(best).content["meta"]["score"]
    assert best_score == evaluate(config, best)["m_vIoU"] >= evaluate(config)["m_vIoU"]


def test_an_unreadable_video_is_named_and_stops_or_is_left_out(generated, tmp_path, capsys):
    (generated / "videos" / "train_0003.mp4").write_bytes(b"")
    config = tiny_config(generated, tmp_path / "run")
    assert "train_0003.mp4" in check_config(config)["faults"][0]
    with pytest.raises(UserError, match=r"(?s)1 of the 8 rows.*train_0003\.mp4"):
        train(config)
    config.max_unusable_share = 0.2
    assert prepare(config) == {"train": 7, "val": 3, "test": 5}


@pytest.mark.parametrize(("frames", "fps"), [(50, 5), (300, 30)])
def test_a_video_with_other_frames_than_its_annotation_is_named(generated, tmp_path, frames, fps):
    write_video(
        generated / "videos" / "test_0001.mp4", np.zeros((frames, 128, 192, 3), np.uint8), fps=fps
    )
    assert prepare(tiny_config(generated, tmp_path))["test"] == 4


def test_a_missing_test_video_counts_as_a_miss(generated, trained_run, tmp_path):
    config, out = tiny_config(generated, tmp_path / "run"), tmp_path / "pred.jsonl"
    evaluate(config, trained_run / LAST, out)
    out.write_text("".join(out.read_text().splitlines(keepends=True)[1:]))
    without_first = score(generated / "test.json", out)
    (generated / "videos" / "test_0000.mp4").unlink()
    assert evaluate(config, trained_run / LAST)["m_vIoU"] == without_first["m_vIoU"] > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"front_end.clips.frames_per_clip": 1}, "learned from other features"),
        ({"model.srm.width": 32}, "does not fit"),
    ],
)
def test_a_checkpoint_is_tested_only_as_it_was_trained(
    generated, trained_run, tmp_path, options, message
):
    with pytest.raises(UserError, match=message):
        evaluate(tiny_config(generated, tmp_path / "run", options), trained_run / LAST)


def test_random_weights_are_scored_only_on_request(generated, tmp_path):
    with pytest.raises(UserError, match="--untrained"):
        evaluate(tiny_config(generated, tmp_path / "run"))


@pytest.mark.parametrize("setting", ["trm.clip_dim", "srm.box_dim", "srm.word_dim"])
def test_a_wrong_feature_width_is_refused_before_training(generated, tmp_path, setting):
    with pytest.raises(UserError, match="with 7 values each"):
        train(tiny_config(generated, tmp_path / "run", {f"model.{setting}": 7}))


def test_head_nouns_become_the_checkpoints_vocabulary(generated, tmp_path):
    captions = [e["caption"] for e in json.loads((generated / "train.json").read_text()).values()]
    last = train(tiny_config(generated, tmp_path / "run", {"vocabulary": "head_nouns"}))
    assert read_checkpoint(last).config.vocabulary == sorted({c.split()[1] for c in captions})
    (generated / "train.json").unlink()
    assert evaluate(tiny_config(generated, last.parent, {"vocabulary": "head_nouns"}))["m_tIoU"] > 0


def test_trimming_counts_the_sentences_with_several_actions(generated, trained_run, tmp_path):
    captions = [e["caption"] for e in json.loads((generated / "test.json").read_text()).values()]
    result = trim_actions(tiny_config(generated, tmp_path), trained_run / LAST, tolerance=10)
    assert result["sentences"] == sum("and then" in caption for caption in captions)
    assert result["last action trimmed"] == {"later": 0, "earlier": 0, "unmoved": 100}


def test_with_no_data_one_message_lists_all_that_is_missing(tmp_path, capsys):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "config.json").write_text("{}")
    local = {
        "front_end.detector.text_model": tmp_path / "model",
        "front_end.parser.llm.model": tmp_path / "model",
    }
    arguments = [
        "--data-root",
        str(tmp_path),
        "--work-dir",
        str(tmp_path / "run"),
        *as_flags(local),
    ]
    assert main(["train", "mmground::stpro/stpro_hcstvg_v1.py", *arguments]) == 2
    out, message = capsys.readouterr()
    assert not out
    needed = ["train.json", "test.json", "videos", "rgb_imagenet.pt", "glove", "groundingdino"]
    assert all(name in message for name in [*needed, "github.com/tzhhhh123/HC-STVG"])


def test_the_command_prints_only_json_on_standard_output(generated, trained_run, tmp_path, capsys):
    arguments = ["--data-root", str(generated), "--work-dir", str(tmp_path), *as_flags(TINY)]
    config = "mmground::stpro/stpro_generated.py"
    assert main(["test", config, str(trained_run / LAST), *arguments]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed == evaluate(tiny_config(generated, tmp_path), trained_run / LAST)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_mixed_precision_trains_on_a_gpu(generated, tmp_path):
    last = train(tiny_config(generated, tmp_path / "run"), amp=True)
    assert all(value.isfinite().all() for value in weights(last).values())


def test_wgdino_has_nothing_to_train():
    with pytest.raises(UserError, match="nothing to train"):
        train(load_config("mmground::stpro/wgdino_custom.py"))


def test_vidstg_is_searched_inside_each_segment_and_scored_by_kind(
    generated, trained_run, tmp_path
):
    (generated / "vidor").mkdir()
    box = {"tid": 0, "bbox": {"xmin": 0, "ymin": 0, "xmax": 192, "ymax": 128}}
    relations = []
    for vid, first, last in (("test_0000", 60, 89), ("test_0001", 0, 29)):
        video = {"fps": 10, "frame_count": 100, "width": 192, "height": 128}
        boxes = video | {"video_id": vid, "trajectories": [[box]] * 100}
        (generated / "vidor" / f"{vid}.json").write_text(json.dumps(boxes))
        relation = {
            "vid": vid,
            "used_segment": {"begin_fid": first, "end_fid": last},
            "temporal_gt": {"begin_fid": first, "end_fid": last + 1},
            "captions": [{"description": "the man in red waves a flag.", "target_id": 0}],
            "questions": [{"description": "who waves a flag?", "target_id": 0}],
        }
        relations.append(video | relation)
    (generated / "test.json").write_text(json.dumps(relations))
    out = tmp_path / "pred.jsonl"
    scores = evaluate(tiny_config(generated, tmp_path), trained_run / LAST, out)
    shares = []
    for line, first in zip(out.read_text().splitlines(), (60, 60, 0, 0), strict=True):
        tube = json.loads(line)["pred_tube"]
        assert first <= tube["start_frame"] <= first + 30 - len(tube["boxes"])
        shares.append(100 * len(tube["boxes"]) / 30)
    assert scores["m_tIoU-declarative"] == pytest.approx(np.mean(shares[::2]), abs=0.01)
    assert scores["m_tIoU-interrogative"] == pytest.approx(np.mean(shares[1::2]), abs=0.01)
