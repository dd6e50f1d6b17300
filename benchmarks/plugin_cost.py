"""What the query expansion plug-in adds to a step of each model, with the ``custom`` configs.

A batch is 32 videos of 30 clips, with sentences of 10 tokens. The LLM, which runs once for each
distinct query and is cached, is not counted.
"""

import argparse
import time
from collections.abc import Callable

import numpy as np
import torch
from mmengine.device import get_device

from mmground.datasets import collate
from mmground.datasets.transforms.moment import SaliencyLabels, WindowLabels
from mmground.engine.config import build_model, load_config
from mmground.engine.memory import keep_freed_memory
from mmground.models.base import Batch
from mmground.structures.rows import Row

MODELS = ("moment_detr", "qd_detr", "eatr", "taskweave", "uvcom", "cg_detr", "span_scorer")


def random_batch() -> Batch:
    rng, samples = np.random.default_rng(0), []
    shapes = {"clips": (30, 512)} | {
        side + name: shape
        for side in ("", "start_", "end_")
        for name, shape in (("tokens", (10, 512)), ("sentence", (512,)))
    }
    for index, start in enumerate(rng.uniform(0, 22, 32)):
        sample: dict = {
            name: rng.standard_normal(size, np.float32) for name, size in shapes.items()
        }
        sample["row"] = Row(index, "", str(index), windows=((start, start + 8),))
        sample |= {"clip_seconds": 1.0, "offset": 0.0, "duration": 30.0, "_rng": rng}
        samples.append(SaliencyLabels()(WindowLabels()(sample)))
    return collate(samples)


def median_seconds(step: Callable[[], object], steps: int) -> float:
    marks = []
    for _ in range(steps + 1):
        step()  # Each ends by reading a value, so it waits for a GPU.
        marks.append(time.perf_counter())
    return float(np.median(np.diff(marks)))


def measure(name: str, plugin: bool, steps: int) -> np.ndarray:
    """Seconds for the forward and backward passes, and for a prediction."""
    config = load_config(f"mmground::query_expansion/{name}_qe_custom.py")
    config.plugin = config.plugin if plugin else None
    model = build_model(config).to(get_device())
    batch = model.data_preprocessor(random_batch())

    def train() -> float:
        loss = model.parse_losses(model.loss(batch))[0]
        loss.backward()
        return loss.item()

    training = median_seconds(train, steps)
    with torch.no_grad():
        return np.array([training, median_seconds(lambda: model.eval().predict(batch), steps)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=5)
    steps = parser.parse_args().steps
    keep_freed_memory()
    print("| Model | Training, ms a step | Inference, ms a step |\n|---|---|---|")
    for name in MODELS:
        base, added = (1000 * measure(name, plugin, steps) for plugin in (False, True))
        cells = [f"{a:.0f} → {b:.0f} ({b / a:.2f}x)" for a, b in zip(base, added, strict=True)]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
