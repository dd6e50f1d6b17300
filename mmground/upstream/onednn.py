"""Matrix products through oneDNN, by the private ops that ``torch.compile`` calls.

PyTorch sends float32 products to MKL, which leaves AVX-512 unused on AMD processors. oneDNN, which
ships in the same wheel, picks its kernels by instruction set, and is up to twice as fast there.
"""

import torch
from torch import Tensor

_AVAILABLE = torch.backends.cpu.get_cpu_capability().startswith("AVX") and hasattr(
    torch.ops.mkldnn, "_linear_pointwise"
)


def takes(tensor: Tensor) -> bool:
    """Whether the functions here run on this tensor's device and number type."""
    if not (_AVAILABLE and tensor.is_cpu):
        return False
    if tensor.dtype == torch.bfloat16:
        return torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return tensor.dtype == torch.float32


def pack(weight: Tensor, rows: int) -> Tensor:
    """A copy in the layout that suits about that many rows. Only ``linear`` can read it."""
    return torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), rows)


def linear(
    rows: Tensor, weight: Tensor, bias: Tensor | None = None, activation: str = "none"
) -> Tensor:
    """``activation(rows @ weight.T + bias)``, with no gradient.

    The activation is none, relu, gelu, swish or sigmoid.
    """
    # The last argument asks for GELU's exact form.
    return torch.ops.mkldnn._linear_pointwise(rows, weight, bias, activation, [], "none")
