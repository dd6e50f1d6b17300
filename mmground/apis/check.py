"""``mmground check --ann``: what an annotation file holds, and all that is wrong with it."""

from collections import Counter
from pathlib import Path
from typing import Any

from mmground.io.annotations import read_annotations


def check_annotations(ann: str | Path) -> dict[str, Any]:
    """A JSON-ready report; docs/annotations.md describes its keys."""
    annotations = read_annotations(ann)
    rows, faults = annotations.rows, annotations.faults
    everything = [*rows, *faults]
    return {
        "format": annotations.format,
        "queries": len(everything),
        "videos": len({each.vid for each in everything} - {None}),
        "usable": len(rows),
        **Counter(each.kind for each in everything if each.kind),
        "mended": dict(annotations.mended),
        "notes": annotations.notes,
        "faults": [str(fault) for fault in faults],
    }
