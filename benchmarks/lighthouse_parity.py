"""The largest gaps between random Lighthouse models and their conversions. Exits 1 above 1e-4.

Outputs are compared at batch size 1. Loss terms and gradients are compared on an unpadded batch of
4, in training mode with dropout off. A loss or gradient above 1 has its gap divided by its size.
"""

import copy
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lighthouse_peer import config_name, import_peer, peer_options, peer_parser
from mmengine.logging import MessageHub
from torch import Tensor

from mmground.apis.convert_lighthouse import convert_lighthouse, load_lighthouse_weights
from mmground.datasets import collate
from mmground.datasets.transforms.moment import SaliencyLabels, WindowLabels
from mmground.engine.checkpoint import read_checkpoint
from mmground.engine.config import build_model, load_config
from mmground.models.base import Batch
from mmground.structures.rows import Row

TOLERANCE = 1e-4
LATE_EPOCH = 150
PEER_TERMS = {
    "loss_sim": "loss_align",
    "loss_ms_align": "loss_align",
    "loss_orthogonal_dummy": "loss_orthogonal",
}


def random_batch(size: int, clips: int, rng: np.random.Generator) -> Batch:
    samples = []
    for index in range(size):
        windows = np.sort(rng.uniform(0, 2 * clips, 2 + index % 3 * 2)).reshape(-1, 2)
        rated = range(int(windows[0, 0] / 2), int(windows[0, 1] / 2) + 1)
        row = Row(
            index,
            "",
            f"video{index}_0_150",
            windows=tuple(map(tuple, windows)),
            relevant_clip_ids=tuple(rated),
            saliency_scores=tuple(map(tuple, rng.integers(1, 5, (len(rated), 3)))),
        )
        features = rng.standard_normal((clips, 2816), np.float32)
        sample = {
            "row": row,
            "clips": features / np.linalg.norm(features, axis=1, keepdims=True),
            "tokens": rng.standard_normal((12, 512), np.float32),
            "clip_seconds": 2.0,
            "offset": 0.0,
            "duration": 2.0 * clips,
        }
        samples.append(SaliencyLabels()(WindowLabels()(sample) | {"_rng": rng}))
    return collate(samples)


def run_peer(peer: Any, name: str, batch: Batch, epoch: int | None) -> tuple[Any, dict]:
    """Its output and targets, from the inputs that its data sets would make of this batch."""
    size, clips = batch["clips_mask"].shape
    start = torch.arange(clips) / clips
    endpoints = torch.stack([start, start + 1 / clips], 1).expand(size, -1, -1)
    inputs = {
        "src_vid": torch.cat([batch["clips"], endpoints], -1),
        "src_vid_mask": batch["clips_mask"].float(),
        "src_txt": batch["tokens"] / (batch["tokens"].norm(dim=-1, keepdim=True) + 1e-5),
        "src_txt_mask": batch["tokens_mask"].float(),
    }
    windows = [torch.Tensor(row.windows) / (2 * clips) for row in batch["row"]]
    targets = {
        "span_labels": [{"spans": torch.stack([w.mean(1), w.diff()[:, 0]], 1)} for w in windows],
        "saliency_pos_labels": batch["saliency_pairs"][..., 0],
        "saliency_neg_labels": batch["saliency_pairs"][..., 1],
        "saliency_all_labels": batch["saliency"],
        "relevant_clips": batch["saliency"],
    }
    extras: dict[str, dict] = {
        "taskweave": {"epoch_i": epoch},
        "cg_detr": {
            "vid": [row.vid for row in batch["row"]],
            "qid": None,
            "targets": targets if peer.training else None,
        },
    }
    return peer(**inputs, **extras.get(name, {})), targets


def gap(ours: Tensor, theirs: Tensor) -> float:
    return (ours - theirs).abs().max().item()


@torch.no_grad()
def output_gaps(model: Any, peer: Any, name: str, batch: Batch) -> dict[str, float]:
    theirs, _ = run_peer(peer.eval(), name, batch, None)
    theirs = theirs[0] if isinstance(theirs, tuple) else theirs
    ours = model.eval().find_moments(batch)
    return {
        "spans": gap(ours.extras["proposals"].spans[-1], theirs["pred_spans"]),
        "scores": gap(ours.scores, theirs["pred_logits"].softmax(-1)[..., 0]),
        "saliency": gap(ours.saliency, theirs["saliency_scores"]),
    }


def peer_losses(
    peer: Any, criterion: Any, name: str, batch: Batch, epoch: int
) -> dict[str, Tensor]:
    """Each term as it enters the total that Lighthouse's training script minimises."""
    output, targets = run_peer(peer.train(), name, batch, epoch)
    weights = criterion.weight_dict
    if isinstance(output, tuple):
        output, (highlight, moment) = output
        weights = dict.fromkeys(weights, (-moment).exp()) | {"loss_saliency": 2 / highlight.exp()}
        more = {"loss_variance": highlight + moment}
    elif name == "tr_detr":
        masks = {"src_txt_mask": batch["tokens_mask"], "src_vid_mask": batch["clips_mask"]}
        targets["src_pos_mask"] = batch["saliency"] > 0
        align = sys.modules["train"].additional_trdetr_losses
        more = {"loss_align": align(masks, output, targets, peer.options)}
    else:
        more = {}
    terms = {key: value for key, value in criterion(output, targets).items() if key in weights}
    return more | {PEER_TERMS.get(key, key): value * weights[key] for key, value in terms.items()}


def training_gaps(
    model: Any, peer: Any, criterion: Any, name: str, batch: Batch, epoch: int
) -> dict[str, float]:
    MessageHub.get_current_instance().update_info("epoch", epoch)
    ours, theirs = model.train().loss(batch), peer_losses(peer, criterion, name, batch, epoch)
    assert ours.keys() == theirs.keys(), (list(ours), list(theirs))
    for side, terms in ((model, ours), (peer, theirs)):
        side.zero_grad()
        sum(terms.values(), torch.zeros(1)).backward()
    # The peer's gradients go through the converter too, as if they were weights.
    mirror = copy.deepcopy(model)
    parameters = peer.named_parameters(remove_duplicate=False)
    load_lighthouse_weights(mirror, {k: p * 0 if p.grad is None else p.grad for k, p in parameters})
    wanted = torch.cat([parameter.flatten() for parameter in mirror.parameters()])
    found = torch.cat([parameter.grad.flatten() for parameter in model.parameters()])
    return {
        "losses": max(gap(ours[key], term) / max(term.item(), 1) for key, term in theirs.items()),
        "gradient": ((found - wanted).norm() / wanted.norm()).item(),
    }


def switch_off_dropout(*models: torch.nn.Module) -> None:
    for module in (module for model in models for module in model.modules()):
        for rate in ("rate", "p", "dropout", "drop_prob"):
            if isinstance(getattr(module, rate, None), float):
                setattr(module, rate, 0.0)


def compare(checkout: Path, model_name: str, seed: int) -> dict[str, float]:
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    options = peer_options(checkout, model_name, "qvhighlights")
    peer, criterion = import_peer(checkout, "evaluate").build_model(options)
    peer.options = options
    import_peer(checkout, "train")
    with torch.no_grad():  # Fresh norms and biases are all alike, which would hide a mix-up.
        for parameter in peer.parameters():
            parameter += 0.02 * torch.randn_like(parameter)
    config = load_config(config_name(model_name, "qvhighlights"))
    model = build_model(config)
    with tempfile.TemporaryDirectory() as folder:
        torch.save({"model": peer.state_dict(), "opt": options}, f"{folder}/theirs.ckpt")
        convert_lighthouse(config, f"{folder}/theirs.ckpt", f"{folder}/ours.pth")
        read_checkpoint(f"{folder}/ours.pth").load_into(model)
    switch_off_dropout(model, peer)
    name, feedback = options.model_name, options.get("mr2hd")
    # Lighthouse's mr2hd feedback fails on any length but 75.
    lengths = (75, 75) if feedback else (75, 23)
    trials = [output_gaps(model, peer, name, random_batch(1, clips, rng)) for clips in lengths]
    for epoch in (0,) if feedback is None else (0, LATE_EPOCH):
        trials.append(training_gaps(model, peer, criterion, name, random_batch(4, 75, rng), epoch))
    keys = dict.fromkeys(key for trial in trials for key in trial)
    return {key: max(trial.get(key, 0) for trial in trials) for key in keys}


def main() -> int:
    parser = peer_parser(__doc__)
    parser.add_argument("--seed", type=int, default=0)
    args, worst = parser.parse_args(), 0.0
    for name in args.models:
        gaps = compare(args.lighthouse, name, args.seed)
        print(json.dumps({"model": name} | {key: float(f"{gaps[key]:.1e}") for key in gaps}))
        worst = max(worst, *(value for key, value in gaps.items() if key != "gradient"))
    return int(not worst <= TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
