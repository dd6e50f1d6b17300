"""Data loaders."""

from collections.abc import Iterator
from typing import Any

import torch
from mmengine.config import Config
from torch.utils.data import DataLoader

from mmground.datasets import GroundingDataset, collate
from mmground.engine.config import building
from mmground.errors import UserError
from mmground.registry import DATA_SAMPLERS


class _Loader(DataLoader):
    """Gives a worker's error its own message back; torch puts the whole traceback there."""

    def __iter__(self) -> Iterator[Any]:  # type: ignore[override]
        try:
            yield from super().__iter__()
        except (UserError, OSError) as error:
            if not self.num_workers:
                raise
            message = str(error).rpartition(f"{type(error).__name__}: ")[2]
            raise type(error)(message.rstrip()) from error


def build_loader(config: Config, split: str, dataset: GroundingDataset) -> DataLoader:
    with building(f"{split}_dataloader"):
        settings = config[f"{split}_dataloader"].to_dict()
        sampler = DATA_SAMPLERS.build(
            settings.pop("sampler"),
            default_args={
                "dataset": dataset,
                "batch_size": settings["batch_size"],
                "seed": config.randomness.seed,
            },
        )
        defaults = {
            "pin_memory": torch.cuda.is_available(),
            "persistent_workers": settings.get("num_workers", 0) > 0,
            # Without one of its own, a loader draws from the generator that dropout uses.
            "generator": torch.Generator(),
        }
        return _Loader(dataset, sampler=sampler, collate_fn=collate, **defaults | settings)
