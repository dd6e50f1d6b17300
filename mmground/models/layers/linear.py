"""Linear layers that multiply through oneDNN on the CPU."""

from itertools import pairwise
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmground.upstream import onednn

# MKL is as quick with narrower vectors.
_HAS_AVX512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
# Below this many multiplications, setting up a kernel costs more than it saves.
_SMALLEST_PRODUCT = 2**23


class _OneDnnLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(rows, weight)
        return onednn.linear(rows, weight, bias)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor, Tensor]:
        rows, weight = ctx.saved_tensors
        grad = grad.contiguous()
        grad_rows = onednn.linear(grad, weight.T) if ctx.needs_input_grad[0] else None
        # The first operand is copied to transpose it, so let it be the narrower one.
        if grad.shape[1] <= rows.shape[1]:
            return grad_rows, onednn.linear(grad.T, rows.T), grad.sum(0)
        return grad_rows, onednn.linear(rows.T, grad.T).T, grad.sum(0)


def linear(inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """``F.linear``, to within rounding."""
    if not (
        _HAS_AVX512
        and onednn.takes(inputs)
        and inputs.dtype == torch.float32
        and inputs.numel() * len(weight) >= _SMALLEST_PRODUCT
        and not torch.is_autocast_enabled("cpu")
    ):
        return F.linear(inputs, weight, bias)
    rows = inputs.flatten(0, -2).contiguous()
    return _OneDnnLinear.apply(rows, weight, bias).unflatten(0, inputs.shape[:-1])


class Linear(nn.Linear):
    def __init__(self, in_width: int, out_width: int) -> None:
        super().__init__(in_width, out_width)

    def forward(self, inputs: Tensor) -> Tensor:
        return linear(inputs, self.weight, self.bias)


class MLP(nn.Module):
    """Linear layers through the given widths, with ReLU between them."""

    def __init__(self, *widths: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Linear(*pair) for pair in pairwise(widths))

    def forward(self, inputs: Tensor) -> Tensor:
        for index, layer in enumerate(self.layers):
            inputs = layer(inputs.relu() if index else inputs)
        return inputs


def init_xavier(*modules: nn.Module) -> None:
    """DETR's initialisation of a transformer: every matrix, and no bias."""
    for module in modules:
        for parameter in module.parameters():
            if parameter.dim() > 1:
                nn.init.xavier_uniform_(parameter)
