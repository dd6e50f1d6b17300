"""What training and testing both give the Runner."""

import copy
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmengine.config import Config
from mmengine.evaluator import Evaluator
from mmengine.runner import set_random_seed

from mmground.apis.data import Split, log_problems
from mmground.datasets import GroundingDataset
from mmground.engine.config import build_model, building, require_count
from mmground.engine.loader import build_loader
from mmground.engine.runner import GroundingRunner
from mmground.errors import UserError
from mmground.extractors.front_end import FrontEnd
from mmground.io.annotations import Annotations
from mmground.models.base import GroundingModel
from mmground.registry import METRICS
from mmground.structures.rows import Row

_PASSED_TO_RUNNER = ("custom_hooks", "default_hooks", "log_level", "log_processor", "visualizer")


def check_widths(model: GroundingModel, dataset: GroundingDataset) -> None:
    """Refuse features that are not as wide as the model expects."""
    for name, expected in model.feature_widths().items():
        values = (dataset[index][name] for index in range(len(dataset)))
        first = next((value for value in values if len(value)), None)
        if first is None:
            continue
        width = (first[0].detections.features if isinstance(first, list) else first).shape[-1]
        if width != expected:
            raise UserError(
                f"The model expects {name} with {expected} values each, but the data's have "
                f"{width}. Set that width to {width} in the config's model, or use other features."
            )


@building("randomness")
def seeded_model(config: Config) -> GroundingModel:
    set_random_seed(require_count("seed", config.randomness.seed, least=0))
    return build_model(config)


def stand_in(name: str) -> Split:
    """A split of one row with no files behind it, to rehearse on."""
    rows = [Row(0, "a sentence", "a video")]
    dataset = GroundingDataset(rows, Path(), FrontEnd(), pipeline=[])
    return Split(name, Path(), Annotations(Path(), "", rows), dataset)


@building("metric")
def evaluation(config: Config, split: Split, out: Path | None = None) -> dict[str, Any]:
    """The Runner's arguments for scoring a split."""
    metric = METRICS.build({**config.metric, "annotations": split.annotations, "out": out})
    return {
        f"{split.name}_dataloader": build_loader(config, split.name, split.dataset),
        f"{split.name}_cfg": {},
        f"{split.name}_evaluator": Evaluator(metric),
    }


def runtime(config: Config) -> dict[str, Any]:
    """The Runner's arguments for hooks, logs and seeds."""
    return {key: copy.deepcopy(config[key]) for key in _PASSED_TO_RUNNER if key in config} | {
        "env_cfg": {},
        "default_scope": "mmground",
        "randomness": config.randomness.to_dict(),
        # mmengine keeps one logger and message hub for each name, for the process's life.
        "experiment_name": uuid.uuid4().hex[:8],
    }


def build_runner(
    config: Config,
    model: GroundingModel,
    front_end: FrontEnd,
    splits: Sequence[Split],
    arguments: dict[str, Any],
) -> GroundingRunner:
    for split in splits:
        check_widths(model, split.dataset)
    features = front_end.record_features()
    runner = GroundingRunner(
        model=model, features=features, work_dir=config.work_dir, cfg=config, **arguments
    )
    for split in splits:
        log_problems(split)
    return runner
