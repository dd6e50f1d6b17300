"""Filling the cache ahead of training, and checking a config's data without doing so."""

from typing import Any

from mmengine.config import Config

from mmground.apis.data import ann_path, log_problems, open_front_end, open_split, prepare_splits
from mmground.engine.distributed import process_group


def _split_names(config: Config) -> list[str]:
    """One name for each file; a model with nothing to train needs only the test file."""
    names = [name for name, file in (config.get("ann_files") or {}).items() if file]
    names = names if names and config.get("train_cfg") else ["test"]
    return list({ann_path(config, name): name for name in reversed(names)}.values())[::-1]


@process_group()
def prepare(config: Config) -> dict[str, int]:
    """Run the front end on whatever the cache lacks. Returns each split's usable rows."""
    names = _split_names(config)
    splits = prepare_splits(config, names, open_front_end(config, names, checkpoint=None))
    for split in splits:
        log_problems(split)
    return {split.name: len(split.dataset) for split in splits}


def check_config(config: Config) -> dict[str, Any]:
    """Count each split's rows and list every bad row and file. Runs no model on a video."""
    names = _split_names(config)
    front_end = open_front_end(config, names, checkpoint=None)
    splits = [open_split(config, name, front_end) for name in names]
    for split in splits:
        split.dataset.check()
    rows = [row for split in splits for row in split.dataset.rows]
    return {
        "queries": len(rows),
        "videos": len({row.vid for row in rows}),
        "splits": {split.name: len(split.dataset) for split in splits},
        "faults": [line for split in splits for line in split.problems()],
    }
