"""What every transformer layer has: its sizes, a feed-forward network and residual dropout."""

from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmground.models.layers.dropout import Dropout
from mmground.models.layers.linear import Linear
from mmground.models.layers.packing import UNPACKED, Packing


@dataclass(frozen=True)
class LayerSpec:
    """The sizes of a model's transformer layers.

    Attributes:
        prelu: PReLU in the feed-forward network, in place of ReLU.
        drop_path: Residual branches are dropped for whole samples, not element by element.
    """

    width: int
    heads: int
    ffn_width: int
    dropout: float
    prelu: bool = False
    drop_path: bool = False


class _CpuPReLU(torch.autograd.Function):
    """PyTorch's own backward pass is not vectorised on the CPU, and costs as much as a product."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, slope: Tensor) -> Tensor:
        ctx.save_for_backward(inputs)
        ctx.slope = slope.item()
        return F.leaky_relu(inputs, ctx.slope)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
        (inputs,) = ctx.saved_tensors
        grad_inputs = torch.ops.aten.leaky_relu_backward(grad, inputs, ctx.slope, False)
        return grad_inputs, inputs.clamp(max=0).mul_(grad).sum().float()[None]


class PReLU(nn.PReLU):
    """PReLU with one slope."""

    def forward(self, inputs: Tensor) -> Tensor:
        return _CpuPReLU.apply(inputs, self.weight) if inputs.is_cpu else super().forward(inputs)


class Block(nn.Module):
    """The base of encoder and decoder layers, which add their attention and norms."""

    def __init__(self, spec: LayerSpec) -> None:
        super().__init__()
        self.linear1 = Linear(spec.width, spec.ffn_width)
        self.activation = PReLU() if spec.prelu else nn.ReLU()
        self.dropout = Dropout(spec.dropout)
        self.linear2 = Linear(spec.ffn_width, spec.width)
        self.drop_branch = Dropout(spec.dropout, whole_samples=spec.drop_path)

    def feed_forward(self, inputs: Tensor, packing: Packing = UNPACKED) -> Tensor:
        """The branch to add to the residual stream."""
        hidden = self.dropout(self.activation(self.linear1(inputs)))
        return self.drop_branch(self.linear2(hidden), packing)
