"""Training and testing: what ``tools/train.py`` and ``tools/test.py`` do."""

from mmground.apis.runs.parts import check_widths
from mmground.apis.runs.testing import evaluate
from mmground.apis.runs.training import train
from mmground.engine.checkpoint import last_checkpoint

__all__ = ["check_widths", "evaluate", "last_checkpoint", "train"]
