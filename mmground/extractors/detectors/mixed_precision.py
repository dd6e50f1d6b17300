"""Running a frozen model's matrix products in fewer bits, and its sums in float32."""

import torch
from torch import nn


def lower_linear_layers(module: nn.Module, dtype: torch.dtype) -> None:
    """Convert the weights once, which autocast would do at every call."""
    for layer in module.modules():
        if isinstance(layer, nn.Linear):
            layer.to(dtype)


def computing_in(dtype: torch.dtype, device: torch.device) -> torch.autocast:
    lowered = dtype != torch.float32
    return torch.autocast(device.type, dtype if lowered else None, enabled=lowered)
