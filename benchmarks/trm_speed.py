"""A training step of TRM against CNM's, in turn, with CNM's Charades settings and random features.

CNM takes 200 clips for its mask and 50 of them for reconstruction. Ours takes one number for both.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch

from mmground.models.tube import TemporalReferral

BATCH, WORDS, VOCABULARY = 128, 11, 1112
Step = Callable[[], None]


def update(model: torch.nn.Module, optimizer: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    optimizer.zero_grad()
    loss.backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 10)
    optimizer.step()


def cnm_step(checkout: Path) -> Step:
    # CNM imports fairseq, which no longer installs, for a softmax alone.
    utils = SimpleNamespace(softmax=lambda scores, dim, onnx_trace: scores.softmax(dim))
    stand_in: Any = SimpleNamespace(utils=utils)
    sys.modules["fairseq"] = stand_in
    sys.path.insert(0, str(checkout))
    from models import CNM
    from models.loss import ivc_loss, rec_loss

    settings = json.loads(next((checkout / "config/charades").glob("*.json")).read_text())
    sizes = {"frames_input_size": 1024, "words_input_size": 300, "max_num_words": 20}
    model = CNM(settings["model"]["config"] | sizes | {"vocab_size": VOCABULARY})
    passes = []
    for freeze, loss in (
        (model.froze_mask_generator, rec_loss),
        (model.froze_reconstructor, ivc_loss),
    ):
        freeze()
        own = [parameter for parameter in model.parameters() if parameter.requires_grad]
        passes.append((freeze, loss, torch.optim.Adam(own, 4e-4)))
    clips, words = torch.randn(BATCH, 200, 1024), torch.randn(BATCH, WORDS + 1, 300)
    ids = torch.randint(VOCABULARY, (BATCH, WORDS))
    clip_counts, word_counts = torch.full((BATCH,), 200), torch.full((BATCH,), WORDS)

    def step() -> None:
        for freeze, loss, optimizer in passes:
            freeze()
            output = model(clips, clip_counts, ids, words.clone(), word_counts, None)
            update(model, optimizer, loss(**output, **settings["loss"])[0])

    return step


def our_step(clips: int) -> Step:
    model = TemporalReferral(1024, 300, VOCABULARY, alpha=5.5, max_width=0.45)
    optimizer = torch.optim.Adam(model.parameters(), 4e-4, fused=True)
    batch = {
        "clips": torch.randn(BATCH, clips, 1024),
        "words": torch.randn(BATCH, WORDS, 300),
        "words_mask": torch.ones(BATCH, WORDS, dtype=torch.bool),
        "hidden": torch.rand(BATCH, WORDS) < 1 / 3,
        "word_ids": torch.randint(VOCABULARY, (BATCH, WORDS)),
    }

    def step() -> None:
        losses = model.loss(batch)
        update(model, optimizer, losses["loss_reconstruct"] + losses["loss_margin"])

    return step


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cnm", type=Path, help="a checkout of minghangz/cnm")
    parser.add_argument("--steps", type=int, default=3)
    args = parser.parse_args()
    steps = {"CNM": cnm_step(args.cnm), "ours, 32 clips": our_step(32), "ours, 50": our_step(50)}
    seconds = {}
    for name, step in steps.items():
        step()
        start = time.perf_counter()
        for _ in range(args.steps):
            step()
        seconds[name] = (time.perf_counter() - start) / args.steps
        print(f"{name}: {seconds[name]:.2f} s a step, {seconds['CNM'] / seconds[name]:.1f}x")


if __name__ == "__main__":
    main()
