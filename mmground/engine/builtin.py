"""Registers the engine's parts. They bring in mmengine's Runner, which only a run needs."""

from mmground.engine import curricula, ema, hooks, loops, optim, staged_loop, visualizer

__all__ = ["curricula", "ema", "hooks", "loops", "optim", "staged_loop", "visualizer"]
