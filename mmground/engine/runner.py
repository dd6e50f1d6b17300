"""mmengine's Runner, with checkpoints that are safe to write and to read."""

from pathlib import Path
from typing import Any

import torch
from mmengine.device import get_device
from mmengine.model import MMDistributedDataParallel, is_model_wrapper
from mmengine.runner import Runner

from mmground.engine.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from mmground.engine.config import building
from mmground.engine.memory import keep_freed_memory
from mmground.errors import UserError
from mmground.extractors.front_end import FeatureRecord


class GroundingRunner(Runner):
    """``features`` says what the front end gives the model; checkpoints record it."""

    def __init__(self, *, features: FeatureRecord, **settings: Any) -> None:
        keep_freed_memory()
        self.features = features
        super().__init__(**settings)

    @property
    def bare_model(self) -> Any:
        return self.model.module if is_model_wrapper(self.model) else self.model

    # The Runner builds these only once training starts.
    build_train_loop = building("train_cfg")(Runner.build_train_loop)
    build_optim_wrapper = building("optim_wrapper")(Runner.build_optim_wrapper)
    build_param_scheduler = building("param_scheduler")(Runner.build_param_scheduler)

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
        if not all(tensor.isfinite().all() for tensor in weights.values()):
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

    def load_checkpoint(self, filename: str) -> Checkpoint:
        checkpoint = read_checkpoint(filename)
        self.call_hook("after_load_checkpoint", checkpoint=checkpoint.content)
        checkpoint.load_into(self.bare_model)
        self.logger.info(f"Loaded {filename}")
        return checkpoint

    def resume(self, filename: str) -> None:
        content = self.load_checkpoint(filename).content
        meta, samples = content["meta"], len(self.train_dataloader.dataset)
        if meta["samples"] != samples:
            raise UserError(
                f"{filename} was training on {meta['samples']} samples, and now there are "
                f"{samples}. Restore the data, or start from its weights in a new --work-dir "
                "with --cfg-options load_from=CHECKPOINT."
            )
        self.train_loop.load_state_dict(meta["epoch"], content["loop"])
        # Learning rates follow the config, so that a resumed run can be given lower ones.
        groups = self.optim_wrapper.param_groups
        rates = [
            {key: group[key] for key in ("lr", "initial_lr") if key in group} for group in groups
        ]
        self.optim_wrapper.load_state_dict(content["optimizer"])
        for group, rate in zip(self.optim_wrapper.param_groups, rates, strict=True):
            group.pop("initial_lr", None)
            group.update(rate)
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
