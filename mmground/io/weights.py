"""Reading checkpoints that other projects wrote, without running their code."""

import argparse
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import Any

from mmground.errors import UserError


class _Inert(list):
    """Stands for a pickled class or function: it takes any arguments and does nothing."""

    def __init__(self, *arguments: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        pass


class _PlainDict:
    """Stands for a subclass of dict, since torch's safe reader fills only the built-in ones."""

    def __new__(cls, *arguments: Any) -> Any:
        return OrderedDict(*(items for items in arguments if isinstance(items, dict)))


def _stand_in(name: str) -> Any:
    if name == "argparse.Namespace":
        return argparse.Namespace
    return _PlainDict if name.lower().endswith("dict") else _Inert


def load_foreign_checkpoint(path: str | Path) -> dict[str, Any]:
    """The tensors (on the CPU) and plain data of a ``torch.save`` file.

    An ``EasyDict`` or the like comes back as a dict, and an ``argparse.Namespace`` as itself.
    Every other object, NumPy's included, comes back as an empty placeholder.
    """
    import torch
    from torch.serialization import get_unsafe_globals_in_checkpoint, safe_globals

    if not Path(path).is_file():
        raise UserError(f"{path}: there is no such checkpoint file.")
    try:
        # The format from before torch 1.6 is no zip file, and torch cannot list its names.
        zipped = zipfile.is_zipfile(path)
        names = get_unsafe_globals_in_checkpoint(path) if zipped else ["argparse.Namespace"]
        with safe_globals([(_stand_in(name), name) for name in names]):
            checkpoint = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # A damaged pickle can raise anything.
        raise UserError(
            f"{path}: not a torch checkpoint that can be read without running code from it "
            f"({type(error).__name__}). If it is damaged or incomplete, download it again."
        ) from error
    if not isinstance(checkpoint, dict):
        raise UserError(f"{path}: holds no dictionary of weights. Save the model's state_dict().")
    return checkpoint
