"""Training loops in which an epoch depends only on the seed and the weights before it."""

import random
import warnings
from typing import Any

import numpy as np
import torch
from mmengine.dist import get_rank
from mmengine.runner import EpochBasedTrainLoop

from mmground.engine.config import require_count
from mmground.errors import UserError
from mmground.registry import LOOPS


@LOOPS.register_module()
class EpochTrainLoop(EpochBasedTrainLoop):
    """Seeds each epoch afresh, so neither validation nor a resume changes the weights."""

    _epoch: int
    _iter: int

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if min(self.max_epochs, self.val_interval) < 1:
            raise UserError(
                "train_cfg needs at least one epoch, and a val_interval from 1 up. To train "
                "without validation, set ann_files.val=None."
            )
        require_count("val_begin", self.val_begin, least=0)

    def state_dict(self) -> dict[str, Any]:
        """What, besides the epoch, a resumed loop needs. Plain data only."""
        return {"iter": self._iter}

    def load_state_dict(self, epoch: int, state: dict[str, Any]) -> None:
        self._epoch, self._iter = epoch, state["iter"]
        self._replay_schedulers()

    def _replay_schedulers(self) -> None:
        """A scheduler's saved state holds the old run's end, and would spoil a longer run."""
        schedulers = self.runner.param_schedulers or []
        with warnings.catch_warnings(action="ignore"):  # Of steps with no optimiser step.
            for _ in range(self._epoch):
                by_iter = [s for s in schedulers if not s.by_epoch] * (self._iter // self._epoch)
                for scheduler in by_iter + [s for s in schedulers if s.by_epoch]:
                    scheduler.step()

    def run(self) -> torch.nn.Module:
        self.runner.call_hook("before_train")
        # A run that was stopped between its checkpoint and its validation still owes the latter.
        self._validate_if_due()
        while self._epoch < self._max_epochs and not self.stop_training:
            if self.begin_epoch():
                self._seed_epoch()
                self.run_epoch()
                self._validate_if_due()
        self.runner.call_hook("after_train")
        return self.runner.model

    def run_epoch(self) -> None:
        if not (steps := len(self.dataloader)):
            raise UserError("No batch is full. Lower batch_size, or leave drop_last out.")
        # Gradients that were still accumulating at the epoch's end would be in no checkpoint.
        self.runner.optim_wrapper.initialize_count_status(self.runner.model, 0, steps)
        super().run_epoch()

    def begin_epoch(self) -> bool:
        """Make ready for the next epoch. False means that epochs were skipped instead."""
        return True

    def validation_is_due(self) -> bool:
        return self._epoch % self.val_interval == 0 or self._epoch == self._max_epochs

    def _validate_if_due(self) -> None:
        if self.runner.val_loop and self._epoch >= self.val_begin and self.validation_is_due():
            self.runner.val_loop.run()

    def _seed_epoch(self) -> None:
        sequence = np.random.SeedSequence([self.runner.seed, self._epoch, get_rank()])
        seed = int(sequence.generate_state(1)[0])
        random.seed(seed)
        np.random.seed(seed)
        torch.manual_seed(seed)
