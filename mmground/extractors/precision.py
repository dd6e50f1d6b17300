"""The number type that a frozen model computes in."""

from typing import TYPE_CHECKING

from mmground.errors import UserError

if TYPE_CHECKING:
    import torch

PRECISIONS = ("auto", "float32", "bfloat16")


def compute_dtype(precision: str) -> "torch.dtype":
    """``auto`` is bfloat16 where the device has instructions for it, and float32 elsewhere."""
    import torch

    if precision not in PRECISIONS:
        raise UserError(f"precision is {precision!r}; choose one of {', '.join(PRECISIONS)}.")
    if precision == "auto":
        return torch.bfloat16 if has_native_bfloat16() else torch.float32
    return getattr(torch, precision)


def has_native_bfloat16() -> bool:
    """Emulated bfloat16 runs everywhere, but is slower than float32."""
    import torch
    from mmengine.device import get_device

    device = get_device()
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device == "cpu" and torch.cpu._is_avx512_bf16_supported()
