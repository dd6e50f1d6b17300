"""Time and peak memory of ``tools/train.py`` as the data set, the videos and the run grow.

The span scorer trains on generated features in Lighthouse's layout, three sentences to a video.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

#: Rows, seconds a video, and epochs.
CASES = [(2_000, 30, 1), (20_000, 30, 1), (2_000, 300, 1), (200, 30, 5), (200, 30, 50)]


def write_data(root: Path, rows: int, seconds: int) -> None:
    rng = np.random.default_rng(0)
    (root / "features/clip").mkdir(parents=True)
    for video in range(-(-rows // 3)):
        features = rng.standard_normal((seconds, 512), np.float32)
        np.savez(root / f"features/clip/{video}.npz", features=features)
    with (root / "train.jsonl").open("w", encoding="utf-8") as file:
        for qid, start in enumerate(rng.uniform(0, seconds - 8, rows)):
            row: dict = {"query": f"a person opens door {qid % 50}", "vid": str(qid // 3)}
            row |= {"duration": seconds, "relevant_windows": [[start, start + 8]]}
            print(json.dumps(row), file=file)


def measure(rows: int, seconds: int, epochs: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        write_data(Path(folder), rows, seconds)
        command = [sys.executable, "-m", "mmground"]
        config = ["mmground::span_scorer/span_scorer_custom.py", "--data-root", folder]
        config += ["--cfg-options", "ann_files.val=None", f"train_cfg.max_epochs={epochs}"]
        quiet = subprocess.DEVNULL
        train = [*command, "train", *config, "--work-dir", f"{folder}/run"]
        _, status, usage = os.wait4(subprocess.Popen(train, stdout=quiet, stderr=quiet).pid, 0)
    if status:
        raise SystemExit(f"This failed: {' '.join(train)}")
    return f"{usage.ru_utime + usage.ru_stime:.0f} | {usage.ru_maxrss / 1024:.0f}"


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    measure(*CASES[-2])  # Fills the cache with the sentences' features.
    print("| Rows | Seconds a video | Epochs | CPU seconds | Peak MiB |\n|---|---|---|---|---|")
    for case in CASES:
        print(f"| {' | '.join(map(str, case))} | {measure(*case)} |", flush=True)


if __name__ == "__main__":
    main()
