"""TRM trained without intervals, beside the controls that show whether it uses the video."""

import argparse
import sys
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np

from mmground.apis.runs import evaluate, train
from mmground.engine.checkpoint import read_checkpoint, write_checkpoint
from mmground.engine.config import load_config


def without_learned_ratings(path: Path) -> Path:
    """A copy of a checkpoint that keeps its learned width, but rates clips by similarity alone."""
    stored, copy = read_checkpoint(path), path.with_name("similarity_alone.pth")
    stored.content["state_dict"]["trm.generator.relevance.weight"].zero_()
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
                if weight:
                    scores = evaluate(config, without_learned_ratings(checkpoint))
                    results.setdefault("Similarity alone", []).append(scores)
                config.pipeline.insert(1, {"type": "OtherVideoClips"})
                results.setdefault(f"{name}, shuffled", []).append(evaluate(config, checkpoint))
    for name, runs in results.items():
        columns = [[run[score] for run in runs] for score in ("R1@0.5", "mIoU")]
        cells = [f"{np.mean(column):.1f} ± {np.std(column, ddof=1):.1f}" for column in columns]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
