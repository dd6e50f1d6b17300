"""A moving average of the weights that advances once an epoch."""

from typing import Any

from mmengine.hooks import EMAHook
from mmengine.runner import Runner

from mmground.registry import HOOKS


@HOOKS.register_module()
class EpochEMAHook(EMAHook):
    """Validation and checkpoints use the average. ``momentum`` is the newest epoch's share."""

    def after_train_iter(self, runner: Runner, *args: Any, **kwargs: Any) -> None:
        pass

    def after_train_epoch(self, runner: Runner) -> None:
        self.ema_model.update_parameters(self.src_model)
