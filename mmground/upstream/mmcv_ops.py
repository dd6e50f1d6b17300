"""Let ``mmcv.ops``, and so ``mmdet.models``, be imported without mmcv's compiled ops.

Each module of ``mmcv.ops`` loads ``mmcv._ext`` on import, and mmcv-lite has none. Grounding DINO
needs only deformable attention, which mmcv also has in PyTorch but uses on the CPU alone.
Beside a full mmcv, nothing is changed.
"""

from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.util import find_spec
from types import SimpleNamespace
from typing import Any, NoReturn

from mmcv.utils import ext_loader


def _absent(op: str) -> Callable[..., NoReturn]:
    def refuse(*arguments: Any, **options: Any) -> NoReturn:
        raise NotImplementedError(f"{op} is a compiled op. Install mmcv in place of mmcv-lite.")

    return refuse


def _load_absent_ops(module: str, ops: Sequence[str]) -> SimpleNamespace:
    return SimpleNamespace(**{op: _absent(op) for op in ops})


def allow_missing_ops() -> None:
    if find_spec("mmcv._ext") is None:
        ext_loader.load_ext = _load_absent_ops
        # The module reads this flag only to choose the compiled op.
        vars(import_module("mmcv.ops.multi_scale_deform_attn"))["IS_CUDA_AVAILABLE"] = False


allow_missing_ops()
