"""Linear layers with frozen weights."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmground.upstream import onednn

# On a CPU, this many tokens' intermediate values stay in the cache, and their memory is reused.
_BLOCK_TOKENS = 1024
_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "none": lambda x: x,
    "relu": F.relu,
    "gelu": F.gelu,
    "swish": F.silu,
}


class FrozenLinear(nn.Module):
    """``activation(x @ weight.T + bias)``, computed and returned in ``dtype``.

    On x86 it calls oneDNN with the weights packed once.
    """

    def __init__(
        self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype, activation: str = "none"
    ) -> None:
        super().__init__()
        weight = weight.detach().to(dtype).contiguous()
        self.weight = onednn.pack(weight, _BLOCK_TOKENS) if onednn.takes(weight) else weight
        self.bias = None if bias is None else bias.detach().to(dtype, copy=True).contiguous()
        self.activation = activation

    @classmethod
    def of(cls, layer: nn.Linear, dtype: torch.dtype, activation: str = "none") -> "FrozenLinear":
        return cls(layer.weight, layer.bias, dtype, activation)

    def forward(self, x: Tensor) -> Tensor:
        x = x.to(self.weight.dtype)
        if self.weight.is_mkldnn:
            return onednn.linear(x, self.weight, self.bias, self.activation)
        return _ACTIVATIONS[self.activation](F.linear(x, self.weight, self.bias))


def freeze_linear_layers(module: nn.Module) -> None:
    """Replace every linear layer inside by a float32 ``FrozenLinear``."""
    for name, child in module.named_children():
        if isinstance(child, nn.Linear):
            setattr(module, name, FrozenLinear.of(child, torch.float32))
        elif not isinstance(child, nn.MultiheadAttention):  # It reads its layers' weights itself.
            freeze_linear_layers(child)


def blocks(items: int, device: torch.device, tokens_each: int = 1) -> list[slice]:
    """Runs of items to compute one after another. A GPU takes them all at once."""
    size = max(_BLOCK_TOKENS // tokens_each, 1) if device.type == "cpu" else items
    return [slice(start, start + size) for start in range(0, items, size)]
