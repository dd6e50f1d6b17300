"""Let ``mmcv.ops``, and so ``mmdet.models``, be imported without mmcv's compiled ops.

Each module of ``mmcv.ops`` loads ``mmcv._ext`` on import, and mmcv-lite has none. Grounding DINO
needs only deformable attention, which mmcv also has in PyTorch but uses on the CPU alone.
Beside a full mmcv nothing is changed, unless its ops do not load, as after an upgrade of torch.
"""

from collections.abc import Sequence
from functools import partial
from importlib import import_module
from types import SimpleNamespace
from typing import Any, NoReturn

from mmcv.utils import ext_loader


def _refuse(op: str, cause: str, /, *arguments: Any, **options: Any) -> NoReturn:
    raise NotImplementedError(
        f"{op} is a compiled op. Install mmcv, built for this torch, in place of mmcv-lite: {cause}"
    )


def _load_absent_ops(cause: str, module: str, ops: Sequence[str]) -> SimpleNamespace:
    return SimpleNamespace(**{op: partial(_refuse, op, cause) for op in ops})


def allow_missing_ops() -> None:
    try:
        import_module("mmcv._ext")
    except ImportError as error:
        ext_loader.load_ext = partial(_load_absent_ops, str(error))
        # The module reads this flag only to choose the compiled op.
        vars(import_module("mmcv.ops.multi_scale_deform_attn"))["IS_CUDA_AVAILABLE"] = False


allow_missing_ops()
