"""The soft boundaries of one sample on a timeline, as in the query expansion paper's figure 9."""

import textwrap
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from mmground.io.atomic import atomic_path
from mmground.visualization.sheet import picture_path
from mmground.visualization.text import one_line

_FORMATS = (".png", ".pdf", ".svg")


def plot_boundaries(
    out: str | Path,
    captions: Mapping[str, str],
    edges: np.ndarray,
    labels: np.ndarray,
    probabilities: np.ndarray,
    windows: Mapping[str, np.ndarray],
) -> None:
    """Write the clips' soft labels and predicted probabilities above a bar for each set of windows.

    Args:
        captions: Sentences to print, by their titles.
        edges: (T + 1,) seconds at which the clips start and end.
        labels, probabilities: (T,).
        windows: (W, 2) seconds, by their titles.
    """
    from matplotlib.figure import Figure

    out = picture_path(out, _FORMATS)
    figure = Figure(figsize=(10, 4.2), dpi=120, layout="constrained")
    curves, bars = figure.subplots(2, sharex=True, height_ratios=(5, 3))
    lines = [
        textwrap.fill(f"{title}: {one_line(text)}", 105, max_lines=2, placeholder="…")
        for title, text in captions.items()
    ]
    curves.set_title("\n".join(lines), loc="left", fontsize=10, parse_math=False)
    curves.stairs(labels, edges, fill=True, color="C1", alpha=0.4, label="Soft label")
    curves.stairs(probabilities, edges, baseline=None, color="C2", linewidth=2, label="Predicted")
    curves.set(ylim=(0, 1.05), ylabel="Probability of inside")
    figure.legend(loc="outside lower right", ncols=2, frameon=False)
    for level, spans in enumerate(windows.values()):
        ranges = [(start, end - start) for start, end in spans]
        bars.broken_barh(ranges, (level - 0.3, 0.6), color=f"C{level}")
    bars.set_yticks(range(len(windows)), list(windows))
    bars.set(xlim=(edges[0], edges[-1]), ylim=(len(windows) - 0.5, -0.5), xlabel="Seconds")
    with atomic_path(out) as partial:
        figure.savefig(partial)
