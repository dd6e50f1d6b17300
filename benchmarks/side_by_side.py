"""Timing contenders in turn, each in a process of its own so that its peak memory is its own."""

import json
import multiprocessing
import resource
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any

from mmground.io.video import Frame, read_frames

#: Loads its model, untimed, and returns the function that is timed on a list of frames.
Contender = Callable[[], Callable[[list[Frame]], Any]]


def _measure(contender: Contender, video: Path, frames: range) -> tuple[Any, dict[str, float]]:
    work = contender()
    work(list(islice(read_frames(video), 1)))  # Weights may load on first use.
    chosen = list(islice(read_frames(video), frames.start, frames.stop, frames.step))
    start, cpu_start = time.perf_counter(), time.process_time()
    result = work(chosen)
    return result, {
        "ms_a_frame": 1000 * (time.perf_counter() - start) / len(chosen),
        "cpu_ms_a_frame": 1000 * (time.process_time() - cpu_start) / len(chosen),
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }


def compare(
    contenders: Mapping[str, Contender],
    video: Path,
    frames: range,
    judge: Callable[[Any, Any], Mapping[str, float]],
) -> dict[str, dict[str, float]]:
    """Print and return each one's figures. The first is the peer; decoding is not timed.

    ``judge`` takes the peer's result and a contender's, and says how well they agree.
    """
    results, figures = {}, {}
    peer = next(iter(contenders))
    for name, contender in contenders.items():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            results[name], own = process.submit(_measure, contender, video, frames).result()
        figures[name] = own
        own["speed_up"] = figures[peer]["ms_a_frame"] / own["ms_a_frame"]
        own |= judge(results[peer], results[name])
        rounded = {key: float(f"{value:.4g}") for key, value in own.items()}
        print(json.dumps({"name": name} | rounded), flush=True)
    return figures
