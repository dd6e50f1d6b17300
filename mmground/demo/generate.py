"""Writing generated scenes as a data set in HC-STVG v1's format."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mmground.demo.drawing import draw_scene
from mmground.demo.scenes import (
    ACTIONS,
    FPS,
    FRAMES,
    HEIGHT,
    KINDS,
    SHIRTS,
    WIDTH,
    noisy_detections,
    random_scene,
)
from mmground.io.atomic import atomic_path
from mmground.io.video_writer import write_video
from mmground.progress import progress_bar
from mmground.structures.sentence import split_words

_WORD_DIM = 32


def _write_scene(root: Path, name: str) -> dict[str, Any]:
    """Write the video, unless it is there, and its detections. Returns its annotation."""
    rng = np.random.default_rng(list(name.encode()))
    actors = random_scene(rng)
    detections = noisy_detections(rng, actors)
    if not (root / "videos" / f"{name}.mp4").exists():
        with atomic_path(root / "detections" / f"{name}.txt") as partial:
            np.savetxt(partial, detections, fmt="%d,%d,%.1f,%.1f,%.1f,%.1f,%.2f,%d")
        write_video(root / "videos" / f"{name}.mp4", draw_scene(rng, actors), duration=FRAMES / FPS)
    target = actors[0]
    start, end = target.edges[0], target.edges[-1]
    corners = target.boxes[start:end]
    return {
        "caption": target.sentence(),
        "img_num": FRAMES,
        "width": WIDTH,
        "height": HEIGHT,
        "st_frame": start + 1,
        "st_time": start / FPS,
        "ed_time": end / FPS,
        "bbox": np.c_[corners[:, :2], corners[:, 2:] - corners[:, :2]].round(1).tolist(),
    }


def _write_word_vectors(path: Path) -> None:
    """Random vectors in GloVe's format, so that the demo downloads nothing."""
    words = sorted(set(split_words(" ".join(["the in and then", *KINDS, *SHIRTS, *ACTIONS]))))
    vectors = np.random.default_rng(0).normal(size=(len(words), _WORD_DIM)).round(3)
    lines = [" ".join(map(str, [word, *row])) for word, row in zip(words, vectors, strict=True)]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def generate(root: Path, sizes: Mapping[str, int]) -> None:
    """Write ``<split>.json`` with so many videos for each split. The same name, the same video."""
    with progress_bar("Drawing videos", sum(sizes.values()), "videos") as bar:
        for split, size in sizes.items():
            annotations = {}
            for name in (f"{split}_{index:04}" for index in range(size)):
                annotations[f"{name}.mp4"] = _write_scene(root, name)
                bar.update()
            (root / f"{split}.json").write_text(json.dumps(annotations), encoding="utf-8")
    _write_word_vectors(root / "words.txt")
