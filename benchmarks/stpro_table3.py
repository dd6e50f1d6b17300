"""STPro's table 3 on the generated data set that ``make demo`` draws."""

import argparse
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from mmground.apis.runs import evaluate, train
from mmground.engine.config import load_config

SCORES = ("m_tIoU", "m_vIoU", "vIoU@0.3", "vIoU@0.5")


def srm_alone(whole_sentence: bool) -> dict[str, Any]:
    subject = {"type": "LoadSubject", "whole_sentence": whole_sentence}
    return {
        "model.trm": None,
        "pipeline": [{"type": "LoadTubelets"}, subject],
        "train_pipeline": [],
        "train_cfg.phases.trm": None,
        "train_cfg.phases.srm.hooks": [{"type": "CongestionCurriculum"}],
    }


def phase_of(config: str, phase: str) -> dict[str, Any]:
    settings = load_config(f"mmground::stpro/{config}_generated.py").train_cfg.phases[phase]
    return {f"train_cfg.phases.{phase}": settings.to_dict()}


def rows() -> dict[str, tuple[str, dict[str, Any], int]]:
    """Each row's config, changes to it, and number of seeds."""
    return {
        "W-GDINO": ("wgdino", {}, 1),
        "SRM": ("trg", srm_alone(whole_sentence=True), 1),
        "SRM + POS": ("trg", srm_alone(whole_sentence=False), 1),
        "TRG (SRM + POS + TRM)": ("trg", {}, 3),
        "TRG + SA-TCL": ("trg", phase_of("stpro", "trm"), 1),
        "TRG + CG-SCL": ("stpro", phase_of("trg", "trm"), 1),
        "STPro": ("stpro", {}, 3),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-root", default="work_dirs/demo/data")
    parser.add_argument("--work-dir", type=Path, default=Path("work_dirs/table3"))
    args = parser.parse_args()
    for number, (title, (name, changes, seeds)) in enumerate(rows().items()):
        runs = []
        for seed in range(seeds):
            config = load_config(
                f"mmground::stpro/{name}_generated.py",
                args.data_root,
                args.work_dir / f"row{number}_seed{seed}",
                changes | {"randomness.seed": seed, "ann_files.val": None},
            )
            with redirect_stdout(sys.stderr):
                scores = evaluate(config, train(config, resume=True) if name != "wgdino" else None)
            runs.append([scores[score] for score in SCORES])
        cells = [
            f"{np.mean(values):.1f}" + (f" ± {np.std(values, ddof=1):.1f}" if seeds > 1 else "")
            for values in zip(*runs, strict=True)
        ]
        print(f"| {title} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
