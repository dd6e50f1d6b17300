"""The runner, its loops and hooks, and checkpoints."""
