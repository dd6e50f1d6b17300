"""Tiny moment retrievers, and samples and data folders for them."""

import json

import numpy as np
import torch

from mmground.datasets.transforms.moment import SaliencyLabels, WindowLabels
from mmground.registry import MODELS
from mmground.structures.rows import Row

TINY = dict(clip_width=6, token_width=5, width=16, heads=2, ffn_width=24, queries=4)
VARIANTS = {
    "moment_detr": dict(type="MomentDETR"),
    "qd_detr": dict(type="QDDETR"),
    "eatr": dict(type="EaTR"),
    "taskweave_mr2hd": dict(type="TaskWeave", feedback="mr2hd", feedback_epoch=0),
    "taskweave_hd2mr": dict(type="TaskWeave", feedback="hd2mr", feedback_epoch=0),
    "uvcom": dict(type="UVCOM", head_width=12, clip_centres=6),
    "cg_detr": dict(type="CGDETR", dummies=3),
}


def tiny_model(name, **settings):
    """Perturbed, so that zero-initialised heads do not hide their inputs."""
    torch.manual_seed(0)
    model = MODELS.build(TINY | VARIANTS[name] | settings)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    return model


def moment_sample(seed, clips=9, words=4, vid=None, windows=None, offset=0.0):
    rng = np.random.default_rng(seed)
    windows = windows or ((offset + 0.2 * clips, offset + 0.7 * clips),)
    sample = {
        "row": Row(seed, "a query", vid or f"video{seed}", windows=windows),
        "clips": rng.standard_normal((clips, TINY["clip_width"]), np.float32),
        "tokens": rng.standard_normal((words, TINY["token_width"]), np.float32),
        "clip_seconds": 1.0,
        "offset": offset,
        "duration": float(clips),
        "_rng": rng,
    }
    sample = SaliencyLabels()(WindowLabels()(sample))
    del sample["_rng"]
    return sample


def write_feature_folders(root, rows=6):
    """Lighthouse's layout. Returns the options that fit a QVHighlights config to it."""
    rng, lines = np.random.default_rng(0), []
    for index in range(rows):
        clips = 6 + index
        for folder, stem, key, shape in (
            ("clip", f"v{index}", "features", (clips, 2)),
            ("slowfast", f"v{index}", "features", (clips, 4)),
            ("clip_text", f"qid{index}", "last_hidden_state", (3 + index % 2, 5)),
        ):
            (root / "features" / folder).mkdir(parents=True, exist_ok=True)
            np.savez(root / "features" / folder / stem, **{key: rng.standard_normal(shape)})
        row = dict(qid=index, query=f"query {index}", vid=f"v{index}", duration=2 * clips)
        lines.append(json.dumps(row | {"relevant_windows": [[2, 4 + 2 * index]]}))
    (root / "rows.jsonl").write_text("\n".join(lines))
    return {f"model.{key}": value for key, value in TINY.items()} | {
        "ann_files": dict.fromkeys(("train", "val", "test"), "rows.jsonl"),
        "train_dataloader.batch_size": 3,
    }
