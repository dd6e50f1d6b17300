"""The runner, its loops and hooks, and checkpoints."""

from mmground.engine import curricula, hooks, loops, optim, staged_loop

__all__ = ["curricula", "hooks", "loops", "optim", "staged_loop"]
