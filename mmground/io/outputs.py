"""Checking where results are to go, before the long work that makes them."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from mmground.errors import UserError
from mmground.io.locate import without_extension


def predictions_path(out: str | Path | None) -> list[Path]:
    """What ``--out`` names, as a list of one path or none."""
    if out is not None and without_extension(str(out)) != str(out):
        raise UserError(f"--out {out} is named as a video. Give a .jsonl file for the predictions.")
    return [] if out is None else [Path(out).expanduser()]


def check_outputs(outputs: Sequence[Path], inputs: Iterable[str | Path]) -> None:
    """Refuse an output that cannot be written, or that would replace an input or another."""
    sources = [path for path in (Path(name).expanduser() for name in inputs) if path.exists()]
    for path in outputs:
        if path.resolve().exists() and any(map(path.resolve().samefile, sources)):
            raise UserError(f"{path} is one of the inputs. Give the output another name.")
        if path.resolve().parent in (source.resolve() for source in sources if source.is_dir()):
            raise UserError(f"{path} would join the video's frames. Put it in another folder.")
        folder = next(parent for parent in path.resolve().parents if parent.exists())
        if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
            raise UserError(f"{path} cannot be written. Name a file in a folder you may write to.")
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise UserError("Two outputs have the same name. Give each its own.")
