"""What the Lighthouse benchmarks share: its options and models, and our configs to match."""

import argparse
import contextlib
import importlib
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

#: Lighthouse's name for each model, and the start of our configs' paths.
MODELS = {
    "moment_detr": "moment_detr/moment_detr",
    "qd_detr": "qd_detr/qd_detr",
    "eatr": "eatr/eatr",
    "taskweave_mr2hd": "taskweave/taskweave",
    "taskweave_hd2mr": "taskweave/taskweave_hd2mr",
    "uvcom": "uvcom/uvcom",
    "cg_detr": "cg_detr/cg_detr",
}
#: Examples under projects/, which have a QVHighlights config alone.
PROJECTS = ["tr_detr"]


def peer_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("lighthouse", type=Path, help="a checkout of line/lighthouse")
    parser.add_argument("--models", nargs="+", choices=[*MODELS, *PROJECTS], default=list(MODELS))
    return parser


def config_name(model: str, data: str) -> str:
    if model in PROJECTS:
        return str(Path(__file__).parents[1] / "projects" / model / f"{model}_{data}.py")
    return f"mmground::{MODELS[model]}_{data}.py"


def import_peer(checkout: Path, name: str) -> ModuleType:
    """A module of the checkout's training folder."""
    sys.path += [str(folder.absolute()) for folder in (checkout, checkout / "training")]
    return importlib.import_module(name)


def peer_name(data: str) -> str:
    return data.replace("qvhighlights", "qvhighlight")


def peer_options(checkout: Path, model: str, data: str, features: str = "clip_slowfast") -> Any:
    """Lighthouse's settings, on the CPU."""
    settings = import_peer(checkout, "config").BaseOptions
    options = settings(model, peer_name(data), features, None, None)
    with contextlib.chdir(checkout):
        options.parse()
    options.option.device = "cpu"
    return options.option
