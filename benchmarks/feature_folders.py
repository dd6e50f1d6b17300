"""Data in Lighthouse's layout, with the lengths and labels of real rows."""

import json
import math
import re
import shutil
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np


class Source(NamedTuple):
    """Where a case's rows are under the data folder, and which benchmark's settings it takes.

    Attributes:
        widths: Of each folder of clip features.
        real_features: Copy the clip features from beside the rows, in place of random ones.
    """

    rows: str
    benchmark: str
    clip_seconds: int
    widths: dict[str, int]
    real_features: bool = False


#: A few videos would fill a batch on TACoS, and leave it with no padding.
_FEWEST_VIDEOS = 32
_CLIP = {"clip": 512}
_BOTH = _CLIP | {"slowfast": 2304}
SOURCES = {
    "charades": Source("charades-sta/charades_train_release.jsonl", "charades", 1, _BOTH),
    "qvhighlights": Source("qvhighlights/highlight_train_release.jsonl", "qvhighlights", 2, _BOTH),
    "tacos": Source("tacos/tacos_test_release.jsonl", "tacos", 2, _BOTH),
    "charades-mini": Source("charades-mini/train.jsonl", "charades", 1, _CLIP, real_features=True),
}


def _can_be_learned(row: dict) -> bool:
    windows = row["relevant_windows"]
    return bool(windows) and all(start < min(end, row["duration"]) for start, end in windows)


def _draw(rows: list[dict], count: int, rng: np.random.Generator) -> list[dict]:
    """Random rows from just enough videos, so that each has about as many as in the whole file."""
    by_video = defaultdict(list)
    for row in rows:
        by_video[row["vid"]].append(row)
    pool: list[dict] = []
    for videos, vid in enumerate(rng.permutation(list(by_video)), 1):
        pool += by_video[vid]
        if len(pool) >= count and videos >= _FEWEST_VIDEOS:
            break
    return [pool[index] for index in rng.choice(len(pool), count, replace=False)]


def write_folders(data: Path, source: Source, count: int, root: Path) -> None:
    """Write ``rows.jsonl`` with that many random rows, and ``features/`` for them, in ``root``."""
    rng, path = np.random.default_rng(0), data / source.rows
    rows = list(filter(_can_be_learned, map(json.loads, path.read_text("utf-8").splitlines())))
    rows = _draw(rows, count, rng)
    (root / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    for folder in (*source.widths, "clip_text"):
        (root / "features" / folder).mkdir(parents=True)

    def save(name: Path, key: str, *shape: int) -> None:
        arrays: dict[str, Any] = {key: rng.standard_normal(shape, np.float32)}
        np.savez(root / name, **arrays)

    for vid, duration in {row["vid"]: row["duration"] for row in rows}.items():
        for folder, width in source.widths.items():
            name = Path("features", folder, f"{vid}.npz")
            if source.real_features:
                shutil.copyfile(path.parent / name, root / name)
            else:
                save(name, "features", math.ceil(duration / source.clip_seconds), width)
    for row in rows:
        tokens = len(re.findall(r"\w+|[^\w\s]", row["query"])) + 2
        stem = str(row["qid"]) if source.benchmark == "tacos" else f"qid{row['qid']}"
        save(Path("features", "clip_text", f"{stem}.npz"), "last_hidden_state", tokens, 512)
