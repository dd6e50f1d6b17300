"""Drawing what the query expansion plug-in makes of one labelled row."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.config import Config

from mmground.apis.data import ann_path, open_front_end
from mmground.apis.runs import check_widths
from mmground.datasets import Draw, GroundingDataset, collate
from mmground.engine.checkpoint import Checkpoint, read_checkpoint
from mmground.engine.config import build_model, pipeline_steps
from mmground.errors import UserError
from mmground.io.annotations import read_annotations
from mmground.visualization.boundaries import plot_boundaries


def _one_row(config: Config, split: str, qid: str, checkpoint: Checkpoint) -> GroundingDataset:
    front_end, path = open_front_end(config, [split], checkpoint), ann_path(config, split)
    rows = [row for row in read_annotations(path).rows if str(row.qid) == qid]
    if not rows:
        raise UserError(f"{path} has no usable row with qid {qid}. Give another --qid or --split.")
    dataset = GroundingDataset(rows, path.parent, front_end, pipeline_steps(config, training=True))
    dataset.prepare()
    for cause in dataset.left_out.values():
        raise UserError(f"{path}, qid {qid}: {cause}")
    return dataset


@torch.no_grad()
def draw_boundaries(
    config: Config, checkpoint: str | Path, split: str, qid: str, out: str | Path
) -> dict[str, Any]:
    """Plot the row as training sees it, and return the plot's sentences and windows."""
    model = build_model(config).eval()
    if not getattr(getattr(model, "plugin", None), "labeller", None):
        raise UserError("This config makes no soft labels. Name one of configs/query_expansion/.")
    stored = read_checkpoint(checkpoint)
    stored.load_into(model)
    dataset = _one_row(config, split, qid, stored)
    check_widths(model, dataset)
    sample = dataset[Draw(0, seed=(config.randomness.seed, 0))]
    batch = collate([sample])
    projected = model.project(batch)
    labels = model.plugin.soft_labels(batch, projected)
    logits = model.plugin.inside_logits(model.encode(model.fuse(projected)).clips)

    edges = np.arange(len(sample["clips"]) + 1) * sample["clip_seconds"]
    edges = edges.clip(max=sample["duration"]) + sample["offset"]
    start, end = dataset.text.expansions[sample["query"]]
    captions = {"Query": sample["query"], "Start": start, "End": end}
    windows = {
        "Annotation": sample["windows"].astype(float) + sample["offset"],
        "Pseudo boundaries": edges[labels.pseudo[0].numpy() + np.array([0, 1])],
        "Prediction": model.predict(batch)[0].windows[:1, :2],
    }
    curves = labels.probabilities[0].numpy(), logits[0].sigmoid().numpy()
    plot_boundaries(out, captions, edges, *curves, windows)
    return captions | {title: spans.round(2).tolist() for title, spans in windows.items()}
