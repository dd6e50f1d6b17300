"""STPro's curricula: hooks that choose what each stage trains on."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from mmengine.dist import all_gather_object, get_dist_info
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmground.datasets import Draw, collate
from mmground.engine.staged_loop import Stage
from mmground.registry import HOOKS
from mmground.structures.tubelets import congestion

_BATCH_SIZE = 128


class CurriculumHook(Hook):
    """Listed in a phase's ``hooks``; the staged loop calls it for that phase alone."""

    uses_trm = False

    def configure(self, model: Any, stage: Stage) -> None:
        """Set the model up for a stage. Called before each epoch, so after a resume too."""

    def select(self, runner: Runner, stage: Stage, draws: list[Draw]) -> list[Draw]:
        """The stage's draws, given those that earlier hooks let through. Runs on every rank."""
        return draws


@torch.no_grad()
def apply_to_draws(
    model: Any, method: Callable[[dict], torch.Tensor], dataset: Any, draws: Sequence[Draw]
) -> list:
    """One value of a method of the model's TRM for each draw; the ranks share the work."""
    model.eval()
    rank, world_size = get_dist_info()
    own = draws[len(draws) * rank // world_size : len(draws) * (rank + 1) // world_size]
    values = []
    for start in range(0, len(own), _BATCH_SIZE):
        part = own[start : start + _BATCH_SIZE]
        batch = collate([dataset[draw._replace(phase="trm")] for draw in part])
        values += method(model.data_preprocessor(batch)).tolist()
    return list(chain.from_iterable(all_gather_object(values)))


@HOOKS.register_module()
class SubActionCurriculum(CurriculumHook):
    """SA-TCL. Stage k has every unbroken run of at most k actions; the last adds the sentences."""

    def select(self, runner: Runner, stage: Stage, draws: list[Draw]) -> list[Draw]:
        dataset = runner.train_dataloader.dataset
        runs = []
        for draw in draws:
            parse = dataset.text.parses[dataset.rows[draw.row].query]
            runs += [draw._replace(actions=run) for run in parse.runs(longest=stage.number)]
        dataset.text.prepare_sentences(dataset.query_of(draw) for draw in runs)
        return runs + (draws if stage.progress == 1 else [])


@HOOKS.register_module()
class BetaIncrementCurriculum(CurriculumHook):
    """Widens TRM's margins in equal steps, to ``final_scale`` times their size."""

    uses_trm = True

    def __init__(self, final_scale: float = 2.0) -> None:
        self.final_scale = final_scale

    def configure(self, model: Any, stage: Stage) -> None:
        model.trm.margin_scale = self.final_scale * stage.progress


@HOOKS.register_module()
class SelfAdvisedCurriculum(CurriculumHook):
    """Stage k of n has the k / n of the sentences that TRM reconstructs best as it begins."""

    uses_trm = True

    def select(self, runner: Runner, stage: Stage, draws: list[Draw]) -> list[Draw]:
        model, dataset = runner.bare_model, runner.train_dataloader.dataset
        errors = apply_to_draws(model, model.trm.reconstruction_error, dataset, draws)
        easiest = np.argsort(errors, kind="stable")[: int(np.ceil(len(draws) * stage.progress))]
        return [draws[index] for index in np.sort(easiest)]


@HOOKS.register_module()
class CutTubelets(CurriculumHook):
    """Gives each draw the interval that TRM, now trained, predicts for it."""

    uses_trm = True

    def select(self, runner: Runner, stage: Stage, draws: list[Draw]) -> list[Draw]:
        model, dataset = runner.bare_model, runner.train_dataloader.dataset
        windows = apply_to_draws(model, model.trm.locate, dataset, draws)
        return [d._replace(window=tuple(w)) for d, w in zip(draws, windows, strict=True)]


@HOOKS.register_module()
class CongestionCurriculum(CurriculumHook):
    """CGS. Stage k of n has the samples whose tubelets' mean temporal IoU is at least 1 - k / n.

    Samples with no tubelet teach nothing and are left out, which is all that one stage does.
    """

    def select(self, runner: Runner, stage: Stage, draws: list[Draw]) -> list[Draw]:
        dataset, floor = runner.train_dataloader.dataset, 1 - stage.progress - 1e-9
        return [
            draw
            for draw in draws
            if (tubelets := dataset[draw]["tubelets"]) and congestion(tubelets) >= floor
        ]
