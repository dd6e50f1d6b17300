"""TRM trained without intervals, beside the controls that show whether it uses the video."""

import argparse
import sys
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np

from mmground.apis.runs import evaluate, train
from mmground.engine.checkpoint import read_checkpoint, write_checkpoint
from mmground.engine.config import load_config

#: The learned parts that each control sets to zero. The learned width stays.
ZEROED = {
    "Without the generator's ratings": ("trm.generator.relevance",),
    "Similarity alone": ("trm.generator.relevance", "trm.prior"),
}


def zeroed_copy(path: Path, parts: tuple[str, ...]) -> Path:
    stored, copy = read_checkpoint(path), path.with_name("control.pth")
    for name, weight in stored.content["state_dict"].items():
        if name.startswith(parts):
            weight.zero_()
    write_checkpoint(copy, stored.content, stored.config, stored.features)
    return copy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_root")
    parser.add_argument("--work-dir", type=Path, default=Path("work_dirs/trm_controls"))
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    results: dict[str, list[dict[str, float]]] = {}
    for seed in range(args.seeds):
        for name, weight in (("TRM", 6.0), ("TRM, no similarity", 0.0)):
            options = {"randomness.seed": seed, "model.trm.similarity_weight": weight}
            folder = args.work_dir / f"similarity{weight:g}_seed{seed}"
            config = load_config("mmground::stpro/trm_custom.py", args.data_root, folder, options)
            with redirect_stdout(sys.stderr):
                checkpoint = train(config, resume=True)
                results.setdefault(name, []).append(evaluate(config, checkpoint))
                for control, parts in ZEROED.items() if weight else ():
                    scores = evaluate(config, zeroed_copy(checkpoint, parts))
                    results.setdefault(control, []).append(scores)
                config.pipeline.insert(1, {"type": "OtherVideoClips"})
                results.setdefault(f"{name}, shuffled", []).append(evaluate(config, checkpoint))
    for name, runs in results.items():
        columns = [[run[score] for run in runs] for score in ("R1@0.5", "mIoU")]
        cells = [f"{np.mean(column):.1f} ± {np.std(column, ddof=1):.1f}" for column in columns]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
