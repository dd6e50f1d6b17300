"""Default hooks that take the place of mmengine's of the same names."""

import math
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
from mmengine import hooks
from mmengine.dist import master_only
from mmengine.runner import Runner

from mmground.engine.checkpoint import BEST, best_checkpoint, epoch_checkpoints, read_checkpoint
from mmground.engine.config import require_count
from mmground.errors import UserError
from mmground.io.atomic import atomic_path
from mmground.registry import HOOKS

# mmengine copies a scalar's whole history for each new value.
_HISTORY_LENGTH = 1000
# QVHighlights' report has some 70 scores by window length, rating level and further thresholds.
_DETAILED_SCORE = re.compile(r"-(short|middle|long|Good|Fair)$|@0\.(55|65?|85?|95?)$")


@HOOKS.register_module()
class RuntimeInfoHook(hooks.RuntimeInfoHook):
    """Records the mean losses of every ``interval`` steps, and stops at one that is not finite.

    Reading a loss makes the host wait for the GPU, so it is not done in every step.
    """

    def __init__(self, interval: int = 50) -> None:
        self.interval = require_count("interval", interval)
        self.pending: dict[str, list[torch.Tensor]] = defaultdict(list)
        self.logged: set[str] = set()

    def before_run(self, runner: Runner) -> None:
        self.last_loop_stage = None

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: dict | None = None
    ) -> None:
        for name, value in (outputs or {}).items():
            self.pending[name].append(value.detach())
        if (batch_idx + 1) % self.interval and batch_idx + 1 < len(runner.train_dataloader):
            return
        scalars = runner.message_hub.log_scalars
        for name in self.logged - self.pending.keys():
            del scalars[f"train/{name}"]  # An earlier phase's values would stay on the log line.
        self.logged = set(self.pending)
        for name, values in self.pending.items():
            mean = torch.stack(values).float().mean().item()
            if "loss" in name and not math.isfinite(mean):
                raise UserError(
                    f"'{name}' became {mean} in epoch {runner.epoch + 1}. The checkpoints in "
                    f"{runner.work_dir} are from before that: lower the learning rate and --resume."
                )
            runner.message_hub.update_scalar(f"train/{name}", mean)
        self.pending.clear()
        for history in scalars.values():
            history.max_length = _HISTORY_LENGTH

    def after_val_epoch(self, runner: Runner, metrics: dict[str, float] | None = None) -> None:
        super().after_val_epoch(runner, _main_scores(metrics or {}))

    def after_test_epoch(self, runner: Runner, metrics: dict[str, float] | None = None) -> None:
        super().after_test_epoch(runner, _main_scores(metrics or {}))


def _main_scores(scores: dict[str, float]) -> dict[str, float]:
    return {name: score for name, score in scores.items() if not _DETAILED_SCORE.search(name)}


def require_score(name: str, scores: dict[str, float]) -> float:
    if name not in scores:
        raise UserError(f"save_best={name!r} is not one of {', '.join(scores)}.")
    return float(scores[name])


@HOOKS.register_module()
class CheckpointHook(hooks.Hook):
    """Saves ``epoch_N.pth`` every ``interval`` epochs and at the end.

    An old checkpoint is removed only once a newer one is whole.

    Args:
        max_keep_ckpts: How many to keep; -1 keeps all.
        save_best: A validation score. The weights that scored highest are kept as ``best.pth``.
    """

    priority = "VERY_LOW"

    def __init__(
        self, interval: int = 1, max_keep_ckpts: int = 3, save_best: str | None = None
    ) -> None:
        if not isinstance(save_best, str | None):
            raise TypeError(f"save_best is {save_best!r}. Give the name of one score.")
        # As in mmengine, an interval of -1 saves only at the end.
        self.interval = require_count("interval", interval, least=-1)
        self.max_keep_ckpts = require_count("max_keep_ckpts", max_keep_ckpts, least=-1)
        self.save_best = save_best
        self.best_score = -math.inf

    @master_only
    def before_train(self, runner: Runner) -> None:
        if not (self.save_best and (best := best_checkpoint(runner.work_dir))):
            return
        meta = read_checkpoint(best).content["meta"]
        if "score" not in meta or meta.get("save_best", self.save_best) != self.save_best:
            raise UserError(
                f"{best} was not chosen by save_best={self.save_best!r}. Resume with the run's "
                "own save_best, or move that file out of the folder."
            )
        self.best_score = meta["score"]

    @master_only
    def after_train_epoch(self, runner: Runner) -> None:
        if self.every_n_epochs(runner, self.interval) or self.is_last_train_epoch(runner):
            self._save(runner, runner.epoch + 1)

    @master_only
    def after_train(self, runner: Runner) -> None:
        # Another hook may have ended the run between two checkpoints.
        if not Path(runner.work_dir, f"epoch_{runner.epoch}.pth").exists():
            self._save(runner, runner.epoch)

    def _save(self, runner: Runner, epoch: int) -> None:
        folder = Path(runner.work_dir)
        runner.save_checkpoint(folder, f"epoch_{epoch}.pth", meta={"epoch": epoch})
        with atomic_path(folder / "last_checkpoint") as partial:
            partial.write_text(str(folder / f"epoch_{epoch}.pth"), encoding="utf-8")
        if self.max_keep_ckpts > 0:
            for old in epoch_checkpoints(folder)[: -self.max_keep_ckpts]:
                old.unlink()

    @master_only
    def after_val_epoch(self, runner: Runner, metrics: dict[str, float] | None = None) -> None:
        if not (self.save_best and metrics):
            return
        if (score := require_score(self.save_best, metrics)) > self.best_score:
            self.best_score = score
            meta = {"epoch": runner.epoch, "score": score, "save_best": self.save_best}
            runner.save_checkpoint(runner.work_dir, BEST, save_optimizer=False, meta=meta)
