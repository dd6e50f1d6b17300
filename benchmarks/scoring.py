"""Time our scorer and the official one on QVHighlights val, and compare their figures.

    python benchmarks/scoring.py LIGHTHOUSE_CHECKOUT ANNOTATIONS PREDICTIONS

Both read the two files and score them; imports are not timed. The official scorer needs
scikit-learn, and spreads its work over eight processes, whose CPU time is counted.
"""

import argparse
import importlib
import json
import os
import statistics
import sys
import time
import tracemalloc
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from mmground.apis.score import score

LEVELS = {"VeryGood": "", "Good": "-Good", "Fair": "-Fair"}


def under_our_names(official: dict[str, Any]) -> dict[str, float]:
    figures = {}
    for level, suffix in LEVELS.items():
        for name, value in official.get(f"HL-min-{level}", {}).items():
            figures[name + suffix] = value
    for length in ("full", "short", "middle", "long"):
        suffix = "" if length == "full" else f"-{length}"
        for name, by_threshold in official.get(length, {}).items():
            for threshold, value in by_threshold.items():
                at = "" if threshold == "average" else f"@{threshold}"
                figures[name.removeprefix("MR-") + at + suffix] = value
    return figures


def timed(work: Callable[[], Any]) -> tuple[Any, float, float]:
    """The result, wall seconds, and CPU seconds with those of child processes."""

    def cpu() -> float:
        times = os.times()
        return time.process_time() + times.children_user + times.children_system

    wall_before, cpu_before = time.perf_counter(), cpu()
    with redirect_stdout(sys.stderr):
        result = work()
    return result, time.perf_counter() - wall_before, cpu() - cpu_before


def peak_megabytes(work: Callable[[], Any]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return round(peak / 1e6, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("lighthouse", type=Path, help="a checkout of line/lighthouse")
    parser.add_argument("annotations", type=Path, help="highlight_val_release.jsonl")
    parser.add_argument("predictions", type=Path, help="Moment-DETR's sample_val_preds.jsonl")
    parser.add_argument("--published", type=Path, help="the official scores of those, as JSON")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()

    sys.path.insert(0, str(args.lighthouse / "training"))
    peer = importlib.import_module("standalone_eval.eval")

    def official() -> dict[str, Any]:
        files = peer.load_jsonl(args.predictions), peer.load_jsonl(args.annotations)
        return peer.eval_submission(*files, verbose=False)

    def ours() -> dict[str, float]:
        return score(args.annotations, args.predictions)

    turns = [(timed(official), timed(ours)) for _ in range(args.repeats)]
    report: dict[str, Any] = {}
    for column, clock in enumerate(("wall", "cpu"), 1):
        slow, fast = (statistics.median(turn[side][column] for turn in turns) for side in (0, 1))
        report[clock] = {
            "official_s": round(slow, 3),
            "ours_s": round(fast, 3),
            "ratio": round(slow / fast, 1),
        }
    report["ours_peak_mb"] = peak_megabytes(ours)

    (theirs, *_), (scores, *_) = turns[0]
    references = {"official": theirs}
    if args.published:
        references["published"] = json.loads(args.published.read_text(encoding="utf-8"))
    for name, reference in references.items():
        figures = under_our_names(reference)
        differing = [key for key, value in figures.items() if scores.get(key) != value]
        report[name] = {"figures": len(figures), "differing": differing}
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
