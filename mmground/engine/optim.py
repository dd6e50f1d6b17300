"""Optimiser wrappers that take the place of mmengine's, and mixed precision on a CPU."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from mmengine import optim

from mmground.registry import OPTIM_WRAPPERS


@OPTIM_WRAPPERS.register_module()
class OptimWrapper(optim.OptimWrapper):
    """Clips gradients without logging their norm, which would make every step wait for the GPU."""

    def _clip_grad(self) -> None:
        parameters = [value for group in self.optimizer.param_groups for value in group["params"]]
        self.clip_func(parameters, **self.clip_grad_kwargs)


@OPTIM_WRAPPERS.register_module()
class AmpOptimWrapper(OptimWrapper, optim.AmpOptimWrapper):
    """Mixed precision on a GPU."""


@OPTIM_WRAPPERS.register_module()
class CpuAmpOptimWrapper(OptimWrapper):
    """Runs the forward pass in bfloat16. mmengine's AmpOptimWrapper refuses the CPU."""

    @contextmanager
    def optim_context(self, model: torch.nn.Module) -> Iterator[None]:
        with super().optim_context(model), torch.autocast("cpu", torch.bfloat16):
            yield
