"""mmengine's Runner, with checkpoints that are safe to write and to read."""

from pathlib import Path
from typing import Any

import torch
from mmengine.device import get_device
from mmengine.dist import is_distributed
from mmengine.model import MMDistributedDataParallel, is_model_wrapper
from mmengine.runner import Runner

from mmground.engine.checkpoint import START_ANEW, Checkpoint, read_checkpoint, write_checkpoint
from mmground.engine.config import building
from mmground.engine.memory import keep_freed_memory
from mmground.errors import UserError
from mmground.extractors.front_end import FeatureRecord


class GroundingRunner(Runner):
    """Joins the process group, if there is one.

    Args:
        features: What the front end gives the model; checkpoints record it.
        start: The weights to start from or, with ``resume``, the run to go on with.
    """

    def __init__(
        self, *, features: FeatureRecord, start: Checkpoint | None = None, **settings: Any
    ) -> None:
        self.features, self.start = features, start
        super().__init__(launcher="pytorch" if is_distributed() else "none", **settings)

    def setup_env(self, env_cfg: dict) -> None:
        keep_freed_memory()
        super().setup_env(env_cfg)

    @property
    def bare_model(self) -> Any:
        return self.model.module if is_model_wrapper(self.model) else self.model

    @building("train_cfg")
    def build_train_loop(self, loop: Any) -> Any:
        loop = super().build_train_loop(loop)
        if not hasattr(loop, "state_dict"):
            raise TypeError(f"{type(loop).__name__} cannot resume. Give type='EpochTrainLoop'.")
        return loop

    build_optim_wrapper = building("optim_wrapper")(Runner.build_optim_wrapper)

    @building("param_scheduler")
    def build_param_scheduler(self, scheduler: Any) -> Any:
        schedulers = super().build_param_scheduler(scheduler)
        if any(getattr(each, "need_val_args", False) for each in schedulers):
            raise ValueError("one that follows validation scores cannot resume. Choose another.")
        return schedulers

    def wrap_model(self, model_wrapper_cfg: dict | None, model: torch.nn.Module) -> torch.nn.Module:
        model = model.to(get_device())
        if not self.distributed or self._train_loop is None:
            return model
        # A phase trains one part of a model, so the rest get no gradient.
        return MMDistributedDataParallel(
            module=model,
            device_ids=[torch.cuda.current_device()] if torch.cuda.is_available() else None,
            find_unused_parameters=True,
        )

    def save_checkpoint(
        self, out_dir: str | Path, filename: str, save_optimizer: bool = True, meta: Any = None
    ) -> None:
        weights = self.bare_model.state_dict()
        if not torch.stack([tensor.isfinite().all() for tensor in weights.values()]).all():
            raise UserError(
                "The weights are no longer finite: lower the learning rate and --resume."
            )
        content = {"state_dict": weights, "meta": (meta or {}) | {"seed": self.seed}}
        content["meta"]["longest_duration"] = self.train_dataloader.dataset.longest_duration
        if save_optimizer:
            content["optimizer"] = self.optim_wrapper.state_dict()
            content["loop"] = self.train_loop.state_dict()
            content["meta"]["samples"] = len(self.train_dataloader.dataset)
        self.call_hook("before_save_checkpoint", checkpoint=content)
        write_checkpoint(Path(out_dir, filename), content, self.cfg, self.features)

    def load_checkpoint(self, filename: str) -> None:
        self._load(read_checkpoint(filename))

    def load_or_resume(self) -> None:
        if self.start:
            self._load(self.start)
            if self._resume:
                self._restore_training(self.start)

    def _load(self, checkpoint: Checkpoint) -> None:
        self.call_hook("after_load_checkpoint", checkpoint=checkpoint.content)
        checkpoint.load_into(self.bare_model)
        self.logger.info(f"Loaded {checkpoint.path}")

    def _restore_training(self, checkpoint: Checkpoint) -> None:
        meta, samples = checkpoint.content["meta"], len(self.train_dataloader.dataset)
        if meta["samples"] != samples:
            raise UserError(
                f"{checkpoint.path} was training on {meta['samples']} samples, and now there are "
                f"{samples}. Restore the data. {START_ANEW}"
            )
        self.train_loop.load_state_dict(meta["epoch"], checkpoint.content["loop"])
        # The optimiser's settings follow the config, so a resumed run can be given a lower rate.
        fresh = self.optim_wrapper.state_dict()
        learned = {
            key: value
            for key, value in checkpoint.content["optimizer"].items()
            if key in ("state", "loss_scaler") and key in fresh and value
        }
        self.optim_wrapper.load_state_dict(fresh | learned)
        self.logger.info(f"Resuming after epoch {self.epoch}")

    def get_hooks_info(self) -> str:
        return ", ".join(type(hook).__name__ for hook in self.hooks)

    def dump_config(self) -> None:
        """The visualizer already writes the config into this run's log folder."""

    def _log_env(self, env_cfg: dict) -> None:
        self.logger.info(
            f"torch {torch.__version__} on {get_device()}, {self.world_size} process(es), "
            f"seed {self.seed}, logs in {self.log_dir}"
        )
