"""STPro's figure 2: does the interval move the right way when an action is trimmed?"""

from pathlib import Path

import numpy as np
from mmengine.config import Config

from mmground.apis.data import open_front_end, prepare_splits
from mmground.datasets import Draw
from mmground.engine.checkpoint import read_checkpoint
from mmground.engine.config import build_model
from mmground.engine.curricula import apply_to_draws
from mmground.errors import UserError


def count_shifts(seconds_later: np.ndarray, tolerance: float) -> dict[str, float]:
    """The percentages of shifts that go later, go earlier, and stay within ``tolerance``."""
    later, earlier = seconds_later > tolerance, seconds_later < -tolerance
    shares = {"later": later, "earlier": earlier, "unmoved": ~later & ~earlier}
    return {name: round(100 * float(moved.mean()), 1) for name, moved in shares.items()}


def trim_actions(config: Config, checkpoint: str | Path, tolerance: float = 0.05) -> dict:
    """How the middle of TRM's interval moves, over the test sentences with two actions or more.

    It should go later without the first action, and earlier without the last.
    """
    stored, model = read_checkpoint(checkpoint), build_model(config)
    stored.load_into(model)
    front_end = open_front_end(config, ["test"], stored)
    if not (front_end.parser and getattr(model, "trm", None)):
        raise UserError("Trimming actions needs a model with a trm, and a front_end.parser.")
    dataset = prepare_splits(config, ["test"], front_end)[0].dataset
    counts = [len(dataset.text.parses[row.query].actions) for row in dataset.rows]
    draws = [
        Draw(row, actions)
        for row, count in enumerate(counts)
        if count > 1
        for actions in (None, (1, count), (0, count - 1))
    ]
    if not draws:
        raise UserError("No test sentence has two actions or more.")
    windows = apply_to_draws(model, model.trm.locate, dataset, draws)
    whole, no_first, no_last = np.mean(windows, axis=1).reshape(-1, 3).T
    return {
        "sentences": len(whole),
        "first action trimmed": count_shifts(no_first - whole, tolerance),
        "last action trimmed": count_shifts(no_last - whole, tolerance),
    }
