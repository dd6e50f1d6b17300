"""A loop that trains the parts of a model in turn, each in stages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mmengine.dist import broadcast_object_list
from mmengine.runner import Runner
from torch.utils.data import DataLoader

from mmground.datasets import Draw
from mmground.engine.config import require_count
from mmground.engine.loops import EpochTrainLoop
from mmground.errors import UserError
from mmground.registry import HOOKS, LOOPS


@dataclass
class Phase:
    """How one part of the model trains.

    Attributes:
        epochs: In each stage.
        hooks: Curriculum hooks, which narrow and shape each stage's draws in turn.
        lr_scale: Multiplies the optimiser's learning rate.
        warmup_steps: The rate rises for this many steps of the phase, then falls as 1 / sqrt.
    """

    name: str
    epochs: int
    stages: int = 1
    hooks: Sequence[Any] = ()
    lr_scale: float = 1.0
    warmup_steps: int = 0

    def __post_init__(self) -> None:
        for setting in ("epochs", "stages", "warmup_steps"):
            require_count(f"phases.{self.name}.{setting}", getattr(self, setting), least=0)
        self.lr_scale = float(self.lr_scale)
        self.hooks = [HOOKS.build(hook) for hook in self.hooks]
        if others := [type(hook).__name__ for hook in self.hooks if not hasattr(hook, "select")]:
            raise TypeError(f"{others[0]} is no curriculum. List it in custom_hooks.")

    def lr_factor(self, step: int) -> float:
        """The factor on the learning rate at the phase's ``step``, counted from 1."""
        if not self.warmup_steps:
            return self.lr_scale
        return self.lr_scale * min(step / self.warmup_steps, (self.warmup_steps / step) ** 0.5)


@dataclass(frozen=True)
class Stage:
    """Stage ``number`` of a phase, counted from 1, runs up to the run's epoch ``end_epoch``."""

    phase: Phase
    number: int
    end_epoch: int

    @property
    def progress(self) -> float:
        return self.number / self.phase.stages

    def __str__(self) -> str:
        return f"{self.phase.name} stage {self.number}/{self.phase.stages}"


@LOOPS.register_module()
class StagedTrainLoop(EpochTrainLoop):
    """Runs ``phases`` in order, setting the model's ``phase`` and the sampler's draws.

    A stage's draws are chosen once and kept in the checkpoint, because a curriculum may choose
    by what the model knew when the stage began. Validation follows every stage.

    Args:
        phases: The settings of a Phase for each name; None leaves the phase out.
    """

    def __init__(
        self,
        runner: Runner,
        dataloader: DataLoader,
        phases: Mapping[str, dict | None],
        val_interval: int = 10,
    ) -> None:
        if runner.param_schedulers:
            raise UserError(
                "StagedTrainLoop sets the learning rate itself, by each phase's lr_scale and "
                "warmup_steps. Leave param_scheduler out."
            )
        self.stages: list[Stage] = []
        end_epoch = 0
        for phase in [Phase(name, **settings) for name, settings in phases.items() if settings]:
            if getattr(runner.bare_model, phase.name, None) is None:
                raise UserError(
                    f"The model has no {phase.name} to train. Correct the name, or set "
                    f"train_cfg.phases.{phase.name}=None."
                )
            for hook in phase.hooks:
                if hook.uses_trm and getattr(runner.bare_model, "trm", None) is None:
                    raise UserError(
                        f"{type(hook).__name__} needs a model with a trm. Take it out of "
                        f"train_cfg.phases.{phase.name}.hooks."
                    )
            for number in range(1, phase.stages + 1):
                end_epoch += phase.epochs
                self.stages.append(Stage(phase, number, end_epoch))
        super().__init__(runner, dataloader, max_epochs=end_epoch, val_interval=val_interval)
        self.sampler: Any = dataloader.sampler
        self._drawn_for = ""
        self._phase_steps: dict[str, int] = {}

    @property
    def stage(self) -> Stage:
        return next(stage for stage in self.stages if self._epoch < stage.end_epoch)

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {
            "stage": self._drawn_for,
            "draws": [tuple(draw) for draw in self.sampler.draws],
            "phase_steps": self._phase_steps,
        }

    def load_state_dict(self, epoch: int, state: dict[str, Any]) -> None:
        super().load_state_dict(epoch, state)
        self._drawn_for, self._phase_steps = state["stage"], state["phase_steps"]
        self.sampler.draws = [Draw(*draw) for draw in state["draws"]]

    def begin_epoch(self) -> bool:
        stage = self.stage
        self.runner.bare_model.phase = stage.phase.name
        for hook in stage.phase.hooks:
            hook.configure(self.runner.bare_model, stage)
        if self._drawn_for != str(stage):
            self._drawn_for, self.sampler.draws = str(stage), self._choose_draws(stage)
            skipped = "" if self.sampler.draws else ", so it is skipped"
            self.runner.logger.info(f"{stage}: {len(self.sampler.draws)} samples{skipped}")
        if not self.sampler.draws:
            if stage.progress == 1:
                raise UserError(
                    f"No sample is left for {stage}. If no video has a tubelet, lower the "
                    "thresholds of front_end.detector and front_end.tracker."
                )
            self._epoch = stage.end_epoch
            return False
        self._max_iters = self._iter + (self._max_epochs - self._epoch) * len(self.dataloader)
        return True

    def _choose_draws(self, stage: Stage) -> list[Draw]:
        draws = [Draw(row, phase=stage.phase.name) for row in range(len(self.dataloader.dataset))]
        for hook in stage.phase.hooks:
            draws = hook.select(self.runner, stage, draws)
        # Ranks with different draws would take different numbers of steps, and hang.
        shared = [draws]
        broadcast_object_list(shared)
        return shared[0]

    def run_iter(self, idx: int, data_batch: dict) -> None:
        phase = self.stage.phase
        step = self._phase_steps[phase.name] = self._phase_steps.get(phase.name, 0) + 1
        for group in self.runner.optim_wrapper.param_groups:
            group["lr"] = group.setdefault("initial_lr", group["lr"]) * phase.lr_factor(step)
        super().run_iter(idx, data_batch)

    def validation_is_due(self) -> bool:
        ended = [stage for stage in self.stages if stage.end_epoch == self._epoch]
        if ended:
            self.runner.logger.info(f"Scores after {ended[0]}:")
        return bool(ended) or super().validation_is_due()
