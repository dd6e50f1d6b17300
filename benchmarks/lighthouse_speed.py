"""Training and inference speed against Lighthouse, in turn, each in a process of its own.

Both read the same generated feature folders, with the lengths and labels of real rows. A
timed pass covers every row once at batch size 32, loading included, with no warm-up. We read each
feature file once a run: that is counted in inference, and left out of the training epoch.
"""

import argparse
import json
import math
import multiprocessing
import os
import re
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
from lighthouse_peer import config_name, import_peer, peer_options, peer_parser

BATCH_SIZE = 32
#: Each data set's annotation file under the data folder, and its clip length.
DATA = {
    "charades": ("charades-sta/charades_train_release.jsonl", 1),
    "qvhighlights": ("qvhighlights/highlight_train_release.jsonl", 2),
    "tacos": ("tacos/tacos_test_release.jsonl", 2),
}


def folders(args: argparse.Namespace) -> dict[str, int]:
    """The width of each feature folder."""
    return {name: {"clip": 512, "slowfast": 2304}[name] for name in args.features.split("_")}


def write_features(args: argparse.Namespace, data: str, root: Path) -> None:
    rng, (name, clip_seconds) = np.random.default_rng(0), DATA[data]
    lines = (args.data / name).read_text(encoding="utf-8").splitlines()
    rows = [row for row in map(json.loads, lines) if row["relevant_windows"]]
    rows = [
        row for row in rows if all(s < min(e, row["duration"]) for s, e in row["relevant_windows"])
    ]
    rows = [rows[i] for i in rng.choice(len(rows), args.steps * BATCH_SIZE, replace=False)]
    (root / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")

    def save(folder: str, stem: str, key: str, *shape: int) -> None:
        (root / "features" / folder).mkdir(parents=True, exist_ok=True)
        arrays: dict[str, Any] = {key: rng.standard_normal(shape, np.float32)}
        np.savez(root / "features" / folder / f"{stem}.npz", **arrays)

    for vid, duration in {row["vid"]: row["duration"] for row in rows}.items():
        for folder, width in folders(args).items():
            save(folder, vid, "features", math.ceil(duration / clip_seconds), width)
    for row in rows:
        tokens = len(re.findall(r"\w+|[^\w\s]", row["query"])) + 2
        stem = str(row["qid"]) if data == "tacos" else f"qid{row['qid']}"
        save("clip_text", stem, "last_hidden_state", tokens, 512)


def now(args: argparse.Namespace) -> float:
    import torch

    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.process_time() if args.cpu_time else time.perf_counter()


def run_lighthouse(args: argparse.Namespace, model_name: str, data: str, root: Path) -> list[float]:
    import torch

    device = "cuda" if torch.cuda.is_available() else "cpu"
    options = peer_options(args.lighthouse, model_name, data, device, args.features)
    peer = import_peer(args.lighthouse, "train")
    options.train_log_filepath, options.train_log_txt_formatter = root / "log", "{loss_str}"
    own = options.model_name == "cg_detr"
    dataset = (peer.CGDETR_StartEndDataset if own else peer.StartEndDataset)(
        dset_name=options.dset_name,
        domain=None,
        data_path=str(root / "rows.jsonl"),
        v_feat_dirs=[str(root / "features" / name) for name in folders(args)],
        a_feat_dirs=None,
        q_feat_dir=str(root / "features/clip_text"),
        clip_len=options.clip_length,
        **{key: options[key] for key in ("ctx_mode", "max_q_l", "max_v_l", "max_windows")},
    )
    collate = peer.cg_detr_start_end_collate if own else peer.start_end_collate
    loader = peer.DataLoader(dataset, BATCH_SIZE, shuffle=True, collate_fn=collate)
    model, criterion, optimizer, _ = peer.setup_model(options)
    marks = [now(args)]
    peer.train_epoch(model, criterion, loader, optimizer, options, 0)
    marks.append(now(args))
    # Its mr2hd feedback fails on any length but 75, so it is spared that step.
    epoch, dataset.load_labels = 0 if options.get("mr2hd") else None, False
    import_peer(args.lighthouse, "evaluate").compute_mr_results(
        epoch, model.eval(), loader, options
    )
    return np.diff([*marks, now(args)]).tolist()


def run_ours(args: argparse.Namespace, model_name: str, data: str, root: Path) -> list[float]:
    import torch
    from mmengine.hooks import Hook

    from mmground.apis.data import open_front_end, prepare_splits
    from mmground.apis.runs import train
    from mmground.datasets import EvalSampler, collate
    from mmground.engine.config import load_config
    from mmground.registry import HOOKS

    marks, trained = [], []

    @HOOKS.register_module()
    class Stopwatch(Hook):
        def before_train_epoch(self, runner: Any) -> None:
            marks.append(now(args))

        def after_train_epoch(self, runner: Any) -> None:
            marks.append(now(args))
            trained.append(runner.model.eval())

    options = {
        "ann_files": {"train": "rows.jsonl", "val": None, "test": "rows.jsonl"},
        "stored_features.clips.sources": [str(root / "features" / name) for name in folders(args)],
        "model.clip_width": sum(folders(args).values()),
        "train_cfg.max_epochs": 1,
        "default_hooks.stopwatch.type": "Stopwatch",
    }
    config = load_config(config_name(model_name, data), root, root / model_name, options)
    train(config)
    start = now(args)
    dataset = prepare_splits(config, ["test"], open_front_end(config, ["test"], None))[0].dataset
    sampler = EvalSampler(dataset, BATCH_SIZE, 0)
    with torch.no_grad():
        for batch in torch.utils.data.DataLoader(
            dataset, BATCH_SIZE, sampler=sampler, collate_fn=collate
        ):
            trained[0].test_step(batch)
    return [marks[1] - marks[0], now(args) - start]


def measure(run: Callable[..., list[float]], args: argparse.Namespace, *case: Any) -> list[float]:
    """Seconds a training step, seconds an inference step, and the process's peak memory in MiB."""
    with Path(os.devnull).open("w") as quiet, redirect_stdout(quiet), redirect_stderr(quiet):
        seconds = run(args, *case)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return [*(total / args.steps for total in seconds), peak]


def main() -> None:
    parser = peer_parser(__doc__)
    parser.add_argument("data", type=Path, help="holds charades-sta/, qvhighlights/ and tacos/")
    parser.add_argument("--datasets", nargs="+", choices=DATA, default=list(DATA))
    parser.add_argument("--features", choices=("clip_slowfast", "clip"), default="clip_slowfast")
    parser.add_argument("--steps", type=int, default=8, help="length buckets span 8")
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is not quiet")
    args, ratios = parser.parse_args(), []
    print(
        "| Data | Model | Train, s a step | Inference, s a step | Peak MiB |\n" + "|---" * 5 + "|"
    )
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        for data in args.datasets:
            with tempfile.TemporaryDirectory() as folder:
                write_features(args, data, Path(folder))
                for model in args.models:
                    theirs, ours = (
                        pool.submit(measure, run, args, model, data, Path(folder)).result()
                        for run in (run_lighthouse, run_ours)
                    )
                    ratios.append(np.divide(theirs, ours))
                    cells = [
                        f"{a:.4g} / {b:.4g} = {a / b:.2f}x"
                        for a, b in zip(theirs, ours, strict=True)
                    ]
                    print(f"| {data} | {model} | {' | '.join(cells)} |", flush=True)
    means = [f"{statistics.geometric_mean(column):.2f}x" for column in np.transpose(ratios)]
    print(f"| Geometric mean | | {' | '.join(means)} |")
    print("Each cell is Lighthouse's over ours.", file=sys.stderr)


if __name__ == "__main__":
    main()
