from types import SimpleNamespace

import pytest
import torch
from helpers_runs import tiny_config
from helpers_tubes import tubelet

from mmground.apis.runs import train
from mmground.datasets import Draw
from mmground.engine import curricula
from mmground.engine.checkpoint import read_checkpoint
from mmground.engine.staged_loop import Phase, Stage
from mmground.structures.sentence import Parse


def stage(number, of):
    return Stage(Phase("any", epochs=1, stages=of), number, end_epoch=number)


def runner_with(dataset, model=None):
    return SimpleNamespace(train_dataloader=SimpleNamespace(dataset=dataset), bare_model=model)


def test_sub_action_stages_add_longer_unbroken_runs():
    parses = {"q": Parse("He", "he", ("a", "b", "c")), "noun": Parse("A cat", "cat", ())}
    dataset = SimpleNamespace(
        rows=[SimpleNamespace(query=query) for query in parses],
        text=SimpleNamespace(parses=parses, prepare_sentences=lambda sentences: None),
    )

    def runs(number):
        hook = curricula.SubActionCurriculum()
        draws = hook.select(runner_with(dataset), stage(number, 4), [Draw(0), Draw(1)])
        return {(draw.row, draw.actions) for draw in draws}

    assert runs(1) == {(0, (0, 1)), (0, (1, 2)), (0, (2, 3))}
    assert runs(2) - runs(1) == {(0, (0, 2)), (0, (1, 3))}
    assert runs(3) - runs(2) == {(0, (0, 3))}
    assert runs(4) - runs(3) == {(0, None), (1, None)}


def test_congestion_stages_go_from_high_overlap_to_none():
    base = tubelet([0, 9])
    videos = [[base, tubelet([0, end - 1])] for end in (8, 7, 4, 1)] + [[base], []]
    dataset = {Draw(row): {"tubelets": tubelets} for row, tubelets in enumerate(videos)}
    hook = curricula.CongestionCurriculum()
    chosen = [hook.select(runner_with(dataset), stage(n, 5), list(dataset)) for n in range(1, 6)]
    assert [[draw.row for draw in draws] for draws in chosen] == [
        [0, 4],
        [0, 1, 4],
        [0, 1, 2, 4],
        [0, 1, 2, 4],
        [0, 1, 2, 3, 4],
    ]


def test_self_advised_starts_with_what_reconstructs_best():
    errors = [3.0, 1.0, 4.0, 2.0]
    dataset = {Draw(row, phase="trm"): {"error": error} for row, error in enumerate(errors)}
    model = torch.nn.Module()
    model.data_preprocessor = lambda batch: batch
    model.trm = SimpleNamespace(reconstruction_error=lambda batch: batch["error"])
    hook = curricula.SelfAdvisedCurriculum()
    draws = hook.select(runner_with(dataset, model), stage(2, 4), list(dataset))
    assert [draw.row for draw in draws] == [1, 3]


def test_beta_increment_widens_the_margins():
    model = SimpleNamespace(trm=SimpleNamespace())
    curricula.BetaIncrementCurriculum(final_scale=2).configure(model, stage(3, 4))
    assert model.trm.margin_scale == 1.5


def test_the_rate_warms_up_and_then_decays():
    phase = Phase("any", epochs=1, warmup_steps=400)
    assert [phase.lr_factor(step) for step in (100, 400, 1600)] == pytest.approx([0.25, 1, 0.5])


def test_srm_trains_on_windows_from_a_trm_that_no_longer_changes(trained_run):
    trm_done, last = (read_checkpoint(trained_run / f"epoch_{n}.pth").content for n in (4, 8))
    moved = {
        name.split(".")[0]
        for name, value in last["state_dict"].items()
        if not torch.equal(value, trm_done["state_dict"][name])
    }
    assert moved == {"srm"}
    windows = [Draw(*draw).window for draw in last["loop"]["draws"]]
    assert len(windows) == 8 and all(0 <= start < end <= start + 4.5 for start, end in windows)


def test_an_empty_stage_is_skipped(generated, tmp_path, monkeypatch):
    monkeypatch.setattr(curricula, "congestion", lambda tubelets: 0.1)
    train(tiny_config(generated, tmp_path / "run"))
    assert {path.stem[6:] for path in (tmp_path / "run").glob("*.pth")} == set("123478")
