"""Lighthouse's train.py and evaluate.py against tools/train.py and tools/test.py, in turn.

Each script runs in a new process on the same feature folders, over every row once at batch size
32. All that follows its imports is timed: building the model, reading the features, the steps, and
writing the results. Only ours also saves a checkpoint after training, and scores what it predicts.
"""

import argparse
import importlib
import multiprocessing
import os
import resource
import runpy
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from feature_folders import SOURCES, Source, write_folders
from lighthouse_peer import config_name, import_peer, peer_name, peer_options, peer_parser

BATCH_SIZE = 32
TOOLS = Path(__file__).absolute().parents[1] / "tools"


class Timing(NamedTuple):
    after_imports: float
    whole: float
    peak_gib: float


def time_script(imports: Callable[[], object], folder: Path, command: list[Any]) -> Timing:
    start = time.perf_counter()
    os.chdir(folder)
    with Path("output.log").open("w") as log, redirect_stdout(log), redirect_stderr(log):
        imports()
        imported = time.perf_counter()
        sys.argv = list(map(str, command))
        try:
            runpy.run_path(sys.argv[0], run_name="__main__")
        except SystemExit as stop:
            if stop.code:
                log.flush()
                raise RuntimeError(Path(log.name).read_text()) from None
    end, peak = time.perf_counter(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Timing(end - imported, end - start, peak / 2**20)


def in_new_process(function: Callable[..., Any], *args: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *args).result()


def import_theirs(checkout: Path) -> None:
    import_peer(checkout, "train")
    importlib.import_module("torch._dynamo")  # Building an optimiser imports it.


def import_ours() -> None:
    for name in ("apis.runs", "models.moment", "datasets.transforms", "evaluation.metrics"):
        importlib.import_module(f"mmground.{name}")
    importlib.import_module("torch._dynamo")


def set_up_peer(args: argparse.Namespace, model: str, source: Source, root: Path) -> None:
    """Its settings and features where it looks for them, and a checkpoint to test."""
    import torch

    name, folder = peer_name(source.benchmark), root / "theirs"
    shutil.copytree(args.lighthouse / "configs", folder / "configs")
    (folder / "features").mkdir()
    (folder / "features" / name).symlink_to(root.parent / "features")
    rows = root.parent / "rows.jsonl"
    settings = {
        "device": "cuda" if torch.cuda.is_available() else "cpu",
        "num_workers": args.peer_workers,
        "eval_bsz": BATCH_SIZE,
        "n_epoch": 1,
        "eval_epoch_interval": 2,
        "train_path": rows,
        "eval_path": rows,
    }
    with (folder / "configs/dataset" / f"{name}.yml").open("a") as file:
        file.writelines(f"\n{key}: {value}" for key, value in settings.items())
    options = peer_options(args.lighthouse, model, source.benchmark, "_".join(source.widths))
    network, _ = import_peer(args.lighthouse, "evaluate").build_model(options)
    torch.save({"model": network.state_dict()}, folder / "random.ckpt")


def time_case(args: argparse.Namespace, model: str, source: Source, data: Path) -> np.ndarray:
    """(train or test, theirs or ours, the fields of ``Timing``)."""
    root = data / model
    in_new_process(set_up_peer, args, model, source, root)
    theirs = partial(
        in_new_process, time_script, partial(import_theirs, args.lighthouse), root / "theirs"
    )
    scripts = args.lighthouse / "training"
    choice = ["-m", model, "-d", peer_name(source.benchmark), "-f", "_".join(source.widths)]
    tested = ["--model_path", "random.ckpt", "--split", "test", "--eval_path", data / "rows.jsonl"]

    ours = partial(in_new_process, time_script, import_ours, root)
    options = {
        "ann_files.train": "rows.jsonl",
        "ann_files.val": None,
        "ann_files.test": "rows.jsonl",
        "stored_features.clips.sources": [f"{data}/features/{name}" for name in source.widths],
        "model.clip_width": sum(source.widths.values()),
        "train_cfg.max_epochs": 1,
        "test_dataloader.batch_size": BATCH_SIZE,
    }
    run = [config_name(model, source.benchmark), "--data-root", data, "--work-dir", "ours"]
    run += ["--cfg-options", *(f"{key}={value}" for key, value in options.items())]

    training = theirs([scripts / "train.py", *choice]), ours([TOOLS / "train.py", *run])
    # Its mr2hd feedback fails unless the batch is 75 clips long.
    fails = model == "taskweave_mr2hd" and source.benchmark != "qvhighlights"
    testing = (
        Timing(*[np.nan] * 3) if fails else theirs([scripts / "evaluate.py", *choice, *tested]),
        ours([TOOLS / "test.py", *run, "--out", "predictions.jsonl"]),
    )
    return np.array([training, testing])


def row(name: str, cells: list[str]) -> None:
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = peer_parser(__doc__)
    parser.add_argument("data", type=Path, help="holds charades-sta/, qvhighlights/ and so on")
    parser.add_argument("--datasets", nargs="+", choices=SOURCES, default=list(SOURCES))
    parser.add_argument("--steps", type=int, default=24)
    parser.add_argument("--peer-workers", type=int, default=0, help="its own default is 4")
    args, cases = parser.parse_args(), []
    args.lighthouse = args.lighthouse.absolute()
    titles = ["Training, s a step", "Testing, s a step", "Both, with imports, s", "Peak GiB"]
    row("Data | Model", titles)
    row("--- | ---", ["---"] * len(titles))
    for name in args.datasets:
        with tempfile.TemporaryDirectory() as folder:
            write_folders(args.data, SOURCES[name], args.steps * BATCH_SIZE, Path(folder))
            for model in args.models:
                timed = time_case(args, model, SOURCES[name], Path(folder))
                pairs = [*timed[..., 0] / args.steps, timed[..., 1].sum(0), timed[0, :, 2]]
                cases.append([theirs / ours for theirs, ours in pairs])
                row(f"{name} | {model}", [f"{a:.3g} / {b:.3g} = {a / b:.2f}x" for a, b in pairs])
    row("Geometric mean |", [f"{mean:.2f}x" for mean in np.exp(np.nanmean(np.log(cases), 0))])
    print("Each cell is Lighthouse's over ours.", file=sys.stderr)


if __name__ == "__main__":
    main()
