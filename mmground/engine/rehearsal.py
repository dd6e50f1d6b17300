"""Building a run's parts once with no data, so that a mistake shows before the long preparation."""

from copy import deepcopy
from importlib.util import find_spec
from tempfile import TemporaryDirectory
from typing import Any

import torch
from mmengine.hooks import EMAHook
from mmengine.logging import MMLogger
from mmengine.visualization import Visualizer
from torch.utils.data import DataLoader

from mmground.engine.checkpoint import START_ANEW, Checkpoint
from mmground.engine.config import building
from mmground.engine.curricula import CurriculumHook
from mmground.engine.runner import GroundingRunner
from mmground.errors import UserError

#: Stands for the steps of an epoch, and is past the ``begin`` of any scheduler.
_STEPS = 10**6


class _Rehearsal(GroundingRunner):
    """Logs nothing, starts no visualizer, and leaves the process's settings alone."""

    def setup_env(self, env_cfg: dict) -> None:
        self._distributed, self._rank, self._world_size, self._timestamp = False, 0, 1, "logs"

    def build_logger(self, log_level: str) -> MMLogger:
        logger = MMLogger(self.experiment_name, log_level=log_level)
        logger.disabled = True
        return logger

    def try_training(self) -> None:
        self._train_dataloader: DataLoader = DataLoader(
            self._train_dataloader.dataset, sampler=range(_STEPS)
        )
        self._train_loop: Any = self.build_train_loop(self._train_loop)
        self.optim_wrapper: Any = self.build_optim_wrapper(self.optim_wrapper)
        if self.param_schedulers:
            self.build_param_scheduler(self.param_schedulers)
        for hook in self.hooks:
            if isinstance(hook, CurriculumHook):
                raise UserError(f"{type(hook).__name__} belongs in train_cfg.phases.*.hooks.")
            if isinstance(hook, EMAHook):  # It hands its settings on only now.
                with building("custom_hooks"):
                    hook.before_run(self)
        if self.start:
            self.start.load_into(self.model)
        with building("optim_wrapper"):
            weight = next(value for value in self.model.parameters() if value.requires_grad)
            self.optim_wrapper.initialize_count_status(self.model, 0, 1)
            self.optim_wrapper.update_params(weight.sum())
        if self.start and self._resume:
            _require_same_optimizer(self.start, self.optim_wrapper.state_dict())


def _require_same_optimizer(checkpoint: Checkpoint, given: dict[str, Any]) -> None:
    """The saved state must have the same groups of weights, and all that ``given`` keeps."""
    states = checkpoint.content["optimizer"], given
    groups = [[group["params"] for group in each["param_groups"]] for each in states]
    kept = [{name for kept in each["state"].values() for name in kept} for each in states]
    if groups[0] != groups[1] or kept[1] - kept[0]:
        raise UserError(
            f"{checkpoint.path} was training with another optimiser or paramwise_cfg. Resume "
            f"with that one. {START_ANEW}"
        )


def _require_packages(visualizer: Visualizer) -> None:
    """Each of mmengine's backends is named after a package, which it imports on first use."""
    for backend in map(type, visualizer._vis_backends.values()):
        package = backend.__name__.removesuffix("VisBackend").lower()
        needs_it = backend.__module__.startswith("mmengine.") and package != "local"
        if needs_it and not find_spec(package):
            raise UserError(f"{backend.__name__} needs a package: pip install {package}")


def rehearse(model: torch.nn.Module, arguments: dict[str, Any]) -> None:
    """Build all that a GroundingRunner would with these arguments, and leave ``model`` as it is."""
    trains = "train_cfg" in arguments
    with TemporaryDirectory() as folder:
        model = deepcopy(model) if trains else torch.nn.Module()
        with building("runtime settings or hooks"):
            runner = _Rehearsal(model=model, features={}, work_dir=folder, **arguments)
        _require_packages(runner.visualizer)
        if trains:
            runner.try_training()
