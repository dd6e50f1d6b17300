"""``mmground train``."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock, Timeout
from mmengine.config import Config
from mmengine.dist import is_main_process

from mmground.apis.data import Split, fill_cache, open_front_end, open_splits
from mmground.apis.runs.parts import build_runner, evaluation, runtime, seeded_model, stand_in
from mmground.engine.checkpoint import (
    Checkpoint,
    best_checkpoint,
    last_checkpoint,
    read_checkpoint,
)
from mmground.engine.config import building
from mmground.engine.distributed import process_group
from mmground.engine.hooks import require_score
from mmground.engine.loader import build_loader
from mmground.engine.rehearsal import rehearse
from mmground.errors import UserError
from mmground.evaluation import score_predictions
from mmground.extractors.precision import has_native_bfloat16
from mmground.io.atomic import remove_partial_files
from mmground.registry import OPTIMIZERS
from mmground.structures.rows import Prediction


@contextmanager
def _claim(work_dir: Path) -> Iterator[None]:
    """Hold the work folder for this run alone."""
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


def _own_checkpoint(config: Config, resume: bool) -> Checkpoint | None:
    """The checkpoint to go on from. A work folder that is not this run's is refused."""
    work_dir = Path(config.work_dir)
    last = last_checkpoint(work_dir)
    # A run may be stopped after its first validation, and before its first epoch checkpoint.
    own = last or best_checkpoint(work_dir)
    if resume and own:
        checkpoint = read_checkpoint(own, "Move it away, to go on from the checkpoint before it.")
        checkpoint.require_same_run(config)
        return checkpoint if last else None
    if any(work_dir.glob("[!.]*.pth")):
        remedy = "Go on with it by --resume, or give" if own else "Give"
        raise UserError(f"{work_dir} holds another run. {remedy} a new --work-dir.")
    return None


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


def _check_save_best(config: Config, val: Split) -> None:
    """Refuse a score that the labels cannot give, whatever the model answers."""
    name = (config.get("default_hooks", {}).get("checkpoint") or {}).get("save_best")
    if not name or config.metric.type != "GroundingMetric":
        return
    answer = Prediction(val.annotations.rows[0].qid, np.ones((1, 3)), np.zeros(1), seeks_tube=True)
    try:
        with redirect_stderr(io.StringIO()):  # It reports the other rows as unanswered.
            scores = score_predictions(val.annotations, [answer])
    except UserError:  # With no labels there are no scores, and no best.
        return
    require_score(name, scores)


@process_group()
def train(config: Config, resume: bool = False, amp: bool = False) -> Path:
    """Prepare what is missing, train, and return the last checkpoint's path."""
    if not config.get("train_cfg"):
        raise UserError("This config's model has nothing to train. Run it with tools/test.py.")
    optim_wrapper, model = _optim_wrapper(config, amp), seeded_model(config)
    names = ["train", "val"] if (config.get("ann_files") or {}).get("val") else ["train"]
    with _claim(Path(config.work_dir)):
        start = own = _own_checkpoint(config, resume)
        if not own and config.get("load_from"):
            start = read_checkpoint(str(config.load_from))

        def arguments(splits: Sequence[Split]) -> dict[str, Any]:
            return {
                **runtime(config),
                **(evaluation(config, splits[1]) if splits[1:] else {}),
                "train_dataloader": build_loader(config, "train", splits[0].dataset),
                "train_cfg": config.train_cfg,
                "optim_wrapper": optim_wrapper,
                "param_scheduler": config.get("param_scheduler"),
                "start": start,
                "resume": own is not None,
            }

        rehearse(model, arguments([stand_in(name) for name in names]))
        front_end = open_front_end(config, names, start)
        splits = open_splits(config, names, front_end)
        if splits[1:]:
            _check_save_best(config, splits[1])
        fill_cache(config, splits, front_end)
        runner = build_runner(config, model, front_end, splits, arguments(splits))
        runner.train()
    return Path(config.work_dir, f"epoch_{runner.epoch}.pth")
