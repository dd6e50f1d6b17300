"""Bad rows, mistyped configs and careless commands, on tiny feature folders."""

import json
import os
import shutil

import numpy as np
import pytest
from helpers_moments import write_feature_folders
from helpers_runs import same_weights, tiny_config

from mmground.apis import data
from mmground.apis.prepare import check_config, prepare
from mmground.apis.runs import evaluate, train
from mmground.datasets import video_store
from mmground.engine import loader
from mmground.engine.checkpoint import read_checkpoint
from mmground.engine.config import load_config
from mmground.errors import UserError


@pytest.fixture
def configured(tmp_path):
    """Gives a config for six rows, of which row i has 6 + i clips of 2 s."""
    fitted = write_feature_folders(tmp_path)
    fitted |= {"train_cfg.max_epochs": 2, "front_end.text": None, "max_unusable_share": 0.2}

    def make(options=None, folder="run"):
        name = "mmground::moment_detr/moment_detr_qvhighlights.py"
        return load_config(name, tmp_path, tmp_path / folder, fitted | (options or {}))

    return make


def rewrite_rows(root, name, change):
    rows = [json.loads(line) for line in (root / "rows.jsonl").read_text().splitlines()]
    (root / name).write_text("\n".join(json.dumps(row) for row in change(rows)))


def save_text(root, array):
    np.savez(root / "features/clip_text/qid5.npz", last_hidden_state=array)


def last_row_with(root, **fields):
    rewrite_rows(root, "rows.jsonl", lambda rows: [*rows[:5], rows[5] | fields])


DAMAGE = {
    "between 16 s and 22 s": lambda root: last_row_with(root, segment=[16, 22]),
    "between 0 s and 22 s": lambda root: last_row_with(
        root, duration=None, relevant_windows=[[22, 30]]
    ),
    "NaN": lambda root: save_text(root, np.full((3, 5), np.nan)),
    "7 wide, the others 5": lambda root: save_text(root, np.ones((3, 7))),
    "add qid5.npz": lambda root: (root / "features/clip_text/qid5.npz").unlink(),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_one_bad_row_is_listed_and_the_rest_train_as_without_it(configured, tmp_path, cause):
    rewrite_rows(tmp_path, "five.jsonl", lambda rows: rows[:5])
    DAMAGE[cause](tmp_path)
    (fault,) = check_config(configured())["faults"]
    assert "qid 5" in fault and cause in fault
    without = configured({"ann_files.train": "five.jsonl"}, "without")
    assert same_weights(train(configured()), train(without))


def test_the_other_video_control_never_picks_a_bad_video(configured, tmp_path):
    (tmp_path / "features/clip/v5.npz").write_bytes(b"")
    config = configured({"train_cfg.max_epochs": 4})
    config.pipeline.append(dict(type="OtherVideoClips"))
    assert train(config).name == "epoch_4.pth"


def test_two_files_cannot_share_a_qids_stored_text(configured, tmp_path):
    rewrite_rows(tmp_path, "val.jsonl", lambda rows: [rows[1] | {"query": "another sentence"}])
    with pytest.raises(UserError, match=r"qid 1 is one sentence in .*rows.* another in .*val"):
        train(configured({"ann_files.val": "val.jsonl"}))


def test_a_missing_folder_of_text_features_is_listed(configured, tmp_path):
    shutil.rmtree(tmp_path / "features/clip_text")
    with pytest.raises(UserError, match=r"(?s)needed and missing.*clip_text: text features"):
        prepare(configured())


def test_features_larger_than_the_memory_budget_are_read_each_time(configured, monkeypatch):
    remembered = train(configured())
    monkeypatch.setattr(video_store, "MEMORY_BUDGET", 200)
    assert same_weights(train(configured(folder="again")), remembered)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"train_dataloder.batch_size": 2}, "train_dataloder. Try train_dataloader"),
        ({"seed": 1}, "Nothing reads the setting seed"),
        ({"ann_files.vall": None}, "ann_files.vall. Try val"),
        ({"stored_features.clip.clip_seconds": 2}, "stored_features.clip. Try clips"),
        ({"pipeline": [dict(type="LoadClip")]}, "pipeline.*LoadClip is not"),
        ({"pipeline": [dict(type="LoadWords")]}, "needs front_end.words"),
        ({"pipeline": [dict(type="LoadSubject")]}, "needs front_end.parser"),
        ({"pipeline": [dict(type="LoadTubelets")]}, "needs front_end.detector"),
        ({"stored_features.clips": None}, "needs front_end.clips"),
    ],
    ids=str,
)
def test_a_mistyped_setting_is_named(configured, options, message):
    with pytest.raises(UserError, match=message):
        train(configured(options))


@pytest.fixture
def no_preparation(monkeypatch):
    def too_late(*arguments):
        pytest.fail("The preparation began.")

    monkeypatch.setattr(data, "share_cached_work", too_late)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"train_dataloader.batchsize": 2}, "train_dataloader.*batchsize"),
        ({"val_dataloader.batch_size": 0}, "val_dataloader.*batch_size"),
        ({"optim_wrapper.optimizer.type": "Adm"}, "optim_wrapper.*Adm"),
        ({"optim_wrapper.lr": 0.1}, "optim_wrapper.*lr"),
        ({"optim_wrapper.clip_grad.maxnorm": 1}, "optim_wrapper.*maxnorm"),
        ({"param_scheduler": [dict(type="StepLR")]}, "param_scheduler.*step_size"),
        ({"param_scheduler": dict(type="LinearLR", begin=2)}, "param_scheduler.*begin=2"),
        ({"param_scheduler": dict(type="ReduceOnPlateauLR")}, "follows validation scores"),
        ({"train_cfg.epochs": 3}, "train_cfg.*epochs"),
        ({"train_cfg.by_epoch": True}, "train_cfg.*by_epoch"),
        ({"model.width": -16}, "config's model"),
        ({"train_cfg.val_interval": 0}, "ann_files.val=None"),
        ({"train_cfg.type": "EpochBasedTrainLoop"}, "Give type='EpochTrainLoop'"),
        ({"default_hooks.checkpoint.intervall": 2}, "hooks.*intervall"),
        ({"default_hooks.checkpoint.max_keep_ckpts": None}, "max_keep_ckpts is None"),
        ({"default_hooks.checkpoint.save_best": "map"}, "'map' is not one of .*mAP"),
        ({"default_hooks.checkpoint.save_best": "m_vIoU"}, "'m_vIoU' is not one of"),
        ({"default_hooks.runtime_info.interval": 0}, "interval is 0"),
        ({"custom_hooks": [dict(type="EpochEMAHook", momentun=0.1)]}, "custom_hooks.*momentun"),
        ({"custom_hooks": [dict(type="CutTubelets")]}, "belongs in train_cfg.phases"),
        ({"visualizer.vis_backends": [dict(type="AimVisBackend")]}, "pip install aim"),
        ({"randomness.seed": None}, "seed is None"),
        ({"log_level": "LOUD"}, "LOUD"),
        ({"metric.type": "Nope"}, "metric.*Nope"),
    ],
    ids=str,
)
def test_a_mistyped_run_stops_before_preparation(configured, no_preparation, options, message):
    with pytest.raises(UserError, match=message):
        train(configured(options))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model.srm": None}, r"phases\.srm=None"),
        ({"model.trm": None, "train_cfg.phases.trm": None}, "CutTubelets needs a model with a trm"),
        ({"train_cfg.phases.srm.stages": 1.5}, "phases.srm.stages is 1.5"),
        ({"train_cfg.phases.srm.hooks": [dict(type="EmptyCacheHook")]}, "in custom_hooks"),
        ({"param_scheduler": dict(type="StepLR", step_size=1)}, "Leave param_scheduler out"),
    ],
    ids=str,
)
def test_a_mistyped_phase_stops_before_preparation(tmp_path, options, message):
    with pytest.raises(UserError, match=message):
        train(tiny_config(tmp_path / "no data", tmp_path / "run", options))


def test_a_mistyped_test_stops_before_preparation(configured, no_preparation):
    with pytest.raises(UserError, match=r"test_dataloader.*workers"):
        evaluate(configured({"test_dataloader.workers": 2}), untrained=True)


def test_a_start_that_does_not_fit_stops_before_preparation(configured, request):
    start = train(configured({"optim_wrapper.optimizer.type": "SGD"}))
    request.getfixturevalue("no_preparation")
    with pytest.raises(UserError, match="does not fit"):
        train(configured({"load_from": str(start), "model.queries": 5}, "other"))
    with pytest.raises(UserError, match="another optimiser"):
        train(configured(), resume=True)


def test_a_scheduler_may_begin_at_any_step(configured):
    late = dict(type="ConstantLR", by_epoch=False, begin=2, factor=0.1)
    assert not same_weights(train(configured({"param_scheduler": late}, "a")), train(configured()))


@pytest.mark.parametrize("error", [UserError("A:\n  b UserError."), OSError(13, "No", "a.npz")])
def test_a_workers_error_keeps_its_message(configured, monkeypatch, error):
    def fail(samples):
        raise error from KeyError("the cause")

    monkeypatch.setattr(loader, "collate", fail)
    with pytest.raises(type(error)) as caught:
        train(configured({"train_dataloader.num_workers": 1}))
    assert str(caught.value) == str(error)


def test_an_epoch_with_no_batch_is_refused(configured):
    with pytest.raises(UserError, match="drop_last"):
        train(configured({"train_dataloader": dict(batch_size=7, drop_last=True)}))


def test_accumulated_gradients_survive_a_resume(configured):
    options = {"optim_wrapper.accumulative_counts": 2, "train_dataloader.batch_size": 2}
    last = train(configured(options))
    unbroken = shutil.move(last, last.parent.with_name("unbroken.pth"))
    assert same_weights(train(configured(options), resume=True), unbroken)


def test_a_resumed_optimiser_follows_the_config(configured):
    train(configured({"train_cfg.max_epochs": 1}))
    last = train(configured({"optim_wrapper.optimizer": dict(lr=0.5, weight_decay=0.25)}), True)
    state = read_checkpoint(last).content["optimizer"]
    assert {(g["lr"], g["weight_decay"]) for g in state["param_groups"]} == {(0.5, 0.25)}
    assert state["state"][0]["step"] == 4


def test_a_run_that_a_hook_ends_saves_its_last_epoch(configured):
    stop = dict(type="EarlyStoppingHook", monitor="mAP", rule="greater", stopping_threshold=-1)
    last = train(configured({"custom_hooks": [stop], "default_hooks.checkpoint.interval": 2}))
    assert last.name == "epoch_1.pth" and read_checkpoint(last).content["loop"] == {"iter": 2}


def test_a_resume_cannot_choose_the_best_by_another_score(configured):
    train(configured({"train_cfg.max_epochs": 1}))
    with pytest.raises(UserError, match="not chosen by save_best='mIoU'"):
        train(configured({"default_hooks.checkpoint.save_best": "mIoU"}), resume=True)


def test_a_checkpoint_that_cannot_resume_is_named(configured):
    last = train(configured())
    shutil.copy(last.with_name("best.pth"), last)
    with pytest.raises(UserError, match=r"epoch_2\.pth holds only weights"):
        train(configured(), resume=True)
    last.write_bytes(last.read_bytes()[:-100])
    with pytest.raises(UserError, match=r"epoch_2\.pth is damaged.*Move it away"):
        train(configured(), resume=True)


def test_a_config_file_may_have_variables_but_not_slips(tmp_path):
    mine, base = tmp_path / "mine.py", '_base_ = ["mmground::stpro/trm_custom.py"]\n'
    mine.write_text(base + "optimizer = dict(lr=1)\ntest_pipeline = []\n")
    assert load_config(mine).optimizer.lr == 1
    mine.write_text(base + "ann_file = dict(val=None)\n")
    with pytest.raises(UserError, match=r"mine\.py.*ann_file\. Try ann_files"):
        load_config(mine)


def test_a_video_that_may_not_be_read_is_one_bad_row(generated, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: "test_0001" not in str(path))
    assert prepare(tiny_config(generated, tmp_path))["test"] == 4


def test_a_damaged_cache_entry_is_made_again(generated, tmp_path, cache_dir):
    entry = next(cache_dir.glob("v1/timelines/*/*.npz"))
    whole = entry.read_bytes()
    entry.write_bytes(whole[:300] + b"damage" + whole[306:])
    with pytest.raises(UserError, match="Run the command again"):
        prepare(tiny_config(generated, tmp_path))
    assert prepare(tiny_config(generated, tmp_path)) == {"train": 8, "val": 3, "test": 5}


@pytest.mark.parametrize("out", ["rows.jsonl", "run/epoch_1.pth", "features", "a.mp4"])
def test_predictions_replace_no_input(configured, tmp_path, out):
    train(configured())
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with pytest.raises(UserError, match=r"inputs|cannot be written|named as a video"):
        evaluate(configured(), out=tmp_path / out)
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


def test_the_best_checkpoint_is_tested_then_the_last_then_load_from(configured, tmp_path):
    def answers(config, checkpoint=None):
        evaluate(config, checkpoint, tmp_path / "pred.jsonl")
        return (tmp_path / "pred.jsonl").read_text()

    start = train(configured(folder="start"))
    config = configured({"load_from": str(start)})
    assert answers(config) == answers(config, start)
    last = train(config)
    best = shutil.copy(last.with_name("epoch_1.pth"), last.with_name("best.pth"))
    assert answers(config) == answers(config, best) != answers(config, last)
    best.unlink()
    assert answers(config) == answers(config, last) != answers(config, start)


def test_a_run_stopped_with_only_its_best_checkpoint_resumes(configured):
    last = train(configured())
    unbroken = shutil.move(last, last.parent.with_name("unbroken.pth"))
    last.with_name("epoch_1.pth").unlink()
    assert same_weights(train(configured(), resume=True), unbroken)


def test_a_run_does_not_resume_under_another_pipeline(configured):
    train(configured())
    blanked = configured()
    blanked.pipeline.append(dict(type="ZeroClips"))
    with pytest.raises(UserError, match="another pipeline"):
        train(blanked, resume=True)


def test_the_log_has_the_main_scores_and_the_result_has_all(configured, tmp_path):
    rated = {"relevant_clip_ids": [1], "saliency_scores": [[4, 3, 2]]}
    rewrite_rows(tmp_path, "rows.jsonl", lambda rows: [row | rated for row in rows])
    assert {"mAP-short", "R1@0.95", "HL-mAP-Fair"} < evaluate(configured(), untrained=True).keys()
    logged = json.loads(next(tmp_path.glob("run/*/*.json")).read_text())
    assert logged.keys() - {"time", "data_time"} == {
        *("R1@0.1", "R1@0.3", "R1@0.5", "R1@0.7", "R1@0.75", "mIoU"),
        *("mAP", "mAP@0.5", "mAP@0.7", "mAP@0.75", "HL-mAP", "HL-Hit1"),
    }
