"""The runner, its loops and hooks, and checkpoints."""

from mmground.engine import curricula, ema, hooks, loops, optim, staged_loop, visualizer

__all__ = ["curricula", "ema", "hooks", "loops", "optim", "staged_loop", "visualizer"]
