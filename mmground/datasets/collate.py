"""Joining samples into a batch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from mmground.datasets.dataset import Sample


def collate(samples: Sequence[Sample]) -> dict[str, Any]:
    """Pad arrays along their first axis, make tensors of numbers, and list everything else.

    Each array ``x`` comes with ``x_mask``, (batch, longest), which is True where ``x`` is real.
    """
    batch: dict[str, Any] = {}
    for name, first in samples[0].items():
        values = [sample[name] for sample in samples]
        if isinstance(first, np.ndarray):
            lengths = np.array([len(value) for value in values])
            padded = np.zeros((len(values), lengths.max(), *first.shape[1:]), first.dtype)
            for target, value in zip(padded, values, strict=True):
                target[: len(value)] = value
            batch[name] = torch.from_numpy(padded)
            batch[f"{name}_mask"] = torch.from_numpy(np.arange(lengths.max()) < lengths[:, None])
        elif isinstance(first, int | float):
            batch[name] = torch.tensor(values)
        else:
            batch[name] = values
    return batch
