"""Training and testing: what ``tools/train.py`` and ``tools/test.py`` do."""

import copy
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from mmengine.config import Config
from mmengine.dist import is_main_process
from mmengine.evaluator import Evaluator
from mmengine.runner import set_random_seed
from torch.utils.data import DataLoader

from mmground.apis.data import Split, log_problems, open_front_end, prepare_splits
from mmground.datasets import GroundingDataset, collate
from mmground.engine.checkpoint import BEST, epoch_checkpoints, read_checkpoint
from mmground.engine.config import build_model, building
from mmground.engine.distributed import start_process_group
from mmground.engine.runner import GroundingRunner
from mmground.errors import UserError
from mmground.extractors.front_end import FrontEnd
from mmground.extractors.precision import has_native_bfloat16
from mmground.io.atomic import remove_partial_files
from mmground.io.outputs import check_outputs, predictions_path
from mmground.models.base import GroundingModel
from mmground.registry import DATA_SAMPLERS, METRICS, OPTIMIZERS

_PASSED_TO_RUNNER = ("custom_hooks", "default_hooks", "log_level", "log_processor", "visualizer")


def last_checkpoint(work_dir: str | Path) -> Path | None:
    return next(reversed(epoch_checkpoints(work_dir)), None)


def _best_checkpoint(work_dir: str | Path) -> Path | None:
    best = Path(work_dir, BEST)
    return best if best.is_file() else None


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


@building("data loader")
def _loader(config: Config, split: Split) -> DataLoader:
    settings = config[f"{split.name}_dataloader"].to_dict()
    sampler = DATA_SAMPLERS.build(
        settings.pop("sampler"),
        default_args={
            "dataset": split.dataset,
            "batch_size": settings["batch_size"],
            "seed": config.randomness.seed,
        },
    )
    defaults = {
        "pin_memory": torch.cuda.is_available(),
        "persistent_workers": settings.get("num_workers", 0) > 0,
        # Without one of its own, a loader draws from the generator that dropout uses.
        "generator": torch.Generator(),
    }
    return DataLoader(split.dataset, sampler=sampler, collate_fn=collate, **defaults | settings)


@building("metric")
def _evaluation(config: Config, split: Split, out: Path | None = None) -> dict[str, Any]:
    metric = METRICS.build({**config.metric, "annotations": split.annotations, "out": out})
    return {
        f"{split.name}_dataloader": _loader(config, split),
        f"{split.name}_cfg": {},
        f"{split.name}_evaluator": Evaluator(metric),
    }


@building("randomness")
def _seeded_model(config: Config) -> GroundingModel:
    set_random_seed(config.randomness.seed)
    return build_model(config)


def _runner(
    config: Config, model: GroundingModel, front_end: FrontEnd, splits: list[Split], **parts: Any
) -> GroundingRunner:
    for split in splits:
        check_widths(model, split.dataset)
    with building("runtime settings or hooks"):
        runner = GroundingRunner(
            model=model,
            features=front_end.record_features(),
            work_dir=config.work_dir,
            launcher=start_process_group(),
            env_cfg={},
            default_scope="mmground",
            randomness=config.randomness.to_dict(),
            # mmengine keeps one logger and message hub for each name, for the process's life.
            experiment_name=uuid.uuid4().hex[:8],
            cfg=config,
            **{key: copy.deepcopy(config[key]) for key in _PASSED_TO_RUNNER if key in config}
            | parts,
        )
    for split in splits:
        log_problems(split)
    return runner


@contextmanager
def _claim(config: Config, resume: bool) -> Iterator[None]:
    """Hold the work folder for this run alone."""
    work_dir = Path(config.work_dir)
    # A run may be stopped after its first validation, and before its first epoch checkpoint.
    if resume and (own := last_checkpoint(work_dir) or _best_checkpoint(work_dir)):
        read_checkpoint(own).require_same_run(config)
    elif any(work_dir.glob("[!.]*.pth")):
        raise UserError(
            f"{work_dir} holds another run. Go on with it by --resume, or give a new --work-dir."
        )
    lock = FileLock(work_dir / ".lock", blocking=False)
    try:
        if is_main_process():
            lock.acquire()
            remove_partial_files(work_dir)
    except Timeout as error:
        raise UserError(f"Another run is training in {work_dir}; give a new --work-dir.") from error
    try:
        yield
    finally:
        lock.release()


@building("optim_wrapper")
def _optim_wrapper(config: Config, amp: bool) -> dict[str, Any]:
    name = config.optim_wrapper.get("optimizer", {}).get("type")
    if isinstance(name, str) and not OPTIMIZERS.get(name):  # mmengine's message does not name it.
        raise ValueError(f"{name} is no optimiser. Give one of torch's, such as AdamW.")
    if not amp:
        return config.optim_wrapper
    if torch.cuda.is_available():
        dtype = "bfloat16" if has_native_bfloat16() else "float16"
        return {**config.optim_wrapper, "type": "AmpOptimWrapper", "dtype": dtype}
    if not has_native_bfloat16():
        raise UserError("--amp needs a GPU, or a CPU with bfloat16 instructions. Leave it out.")
    return {**config.optim_wrapper, "type": "CpuAmpOptimWrapper"}


def train(config: Config, resume: bool = False, amp: bool = False) -> Path:
    """Prepare what is missing, train, and return the last checkpoint's path."""
    if not config.get("train_cfg"):
        raise UserError("This config's model has nothing to train. Run it with tools/test.py.")
    start_process_group()
    optim_wrapper, model = _optim_wrapper(config, amp), _seeded_model(config)
    names = ["train", "val"] if (config.get("ann_files") or {}).get("val") else ["train"]
    with _claim(config, resume):
        resume_from = last_checkpoint(config.work_dir) if resume else None
        start_from = resume_from or config.get("load_from")
        checkpoint = read_checkpoint(start_from) if start_from else None
        front_end = open_front_end(config, names, checkpoint)
        splits = prepare_splits(config, names, front_end)
        runner = _runner(
            config,
            model,
            front_end,
            splits,
            train_dataloader=_loader(config, splits[0]),
            train_cfg=config.train_cfg,
            optim_wrapper=optim_wrapper,
            param_scheduler=config.get("param_scheduler"),
            load_from=str(start_from) if start_from else None,
            resume=bool(resume_from),
            **_evaluation(config, splits[1]) if splits[1:] else {},
        )
        runner.train()
    return Path(config.work_dir, f"epoch_{runner.epoch}.pth")


def _checkpoint_to_test(config: Config) -> str | Path:
    """``load_from`` comes last: in a config that trains, it is only where the run began."""
    folder = config.work_dir
    if path := _best_checkpoint(folder) or last_checkpoint(folder) or config.get("load_from"):
        return path
    raise UserError(
        f"This model needs a checkpoint, and {folder} holds none. Name one after the config, or "
        "pass --untrained to score the model as it is initialised."
    )


def _test_inputs(config: Config, checkpoint: str | Path | None) -> list[str | Path]:
    names = (config.get("ann_files") or {}).values()
    files = [config.filename, checkpoint, *(Path(config.data_root, n) for n in names if n)]
    return [*filter(None, files), *Path(config.work_dir).glob("*.pth")]


def evaluate(
    config: Config,
    checkpoint: str | Path | None = None,
    out: str | Path | None = None,
    untrained: bool = False,
    show_dir: str | Path | None = None,
) -> dict[str, float]:
    """Score a checkpoint on the test split; by default the work folder's best, or else its last.

    Args:
        out: Where to write the predictions.
        untrained: Score the model as it is initialised, as a control.
        show_dir: Where to draw each prediction beside the truth.
    """
    start_process_group()
    model = _seeded_model(config)
    if untrained and checkpoint:
        raise UserError("Give either a checkpoint or --untrained.")
    if not untrained and model.needs_checkpoint:
        checkpoint = checkpoint or _checkpoint_to_test(config)
    outputs = predictions_path(out)
    if is_main_process():
        check_outputs(outputs, _test_inputs(config, checkpoint))
    stored = read_checkpoint(checkpoint) if checkpoint else None
    if stored:
        stored.load_into(model)
    front_end = open_front_end(config, ["test"], stored)
    splits = prepare_splits(config, ["test"], front_end)
    parts = _evaluation(config, splits[0], *outputs)
    # Not the config's hooks: EMA's would put its own initial weights back.
    hooks = [{"type": "ShowHook", "folder": str(show_dir)}] if show_dir else []
    runner = _runner(config, model, front_end, splits, custom_hooks=hooks, **parts)
    if stored:
        runner.logger.info(f"Testing {stored.path}")
    return runner.test()
