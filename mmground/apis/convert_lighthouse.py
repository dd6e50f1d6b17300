"""Turning a Lighthouse checkpoint into one of ours, without running anything in it."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import torch
from mmengine.config import Config

from mmground.apis.lighthouse_names import MODEL_RULES, SHARED_RULES, Rules
from mmground.engine.checkpoint import write_checkpoint
from mmground.engine.config import build_front_end, build_model
from mmground.errors import UserError
from mmground.extractors.front_end import FrontEnd
from mmground.io.weights import load_foreign_checkpoint


def _rename(name: str, rules: Rules) -> str | None:
    for pattern, replacement in rules:
        if replacement is not None:
            name = re.sub(pattern, replacement, name)
        elif re.search(pattern, name):
            return None
    return name


def _sizes(tensor: torch.Tensor) -> tuple[int, ...]:
    return tuple(tensor.squeeze().shape)


def load_lighthouse_weights(model: torch.nn.Module, weights: Mapping[str, torch.Tensor]) -> None:
    """Fill ``model`` from a Lighthouse state dict. Every weight must find its place."""
    rules = MODEL_RULES.get(type(model).__name__, []) + SHARED_RULES
    given = {new: tensor for name, tensor in weights.items() if (new := _rename(name, rules))}
    wanted = model.state_dict()
    problems = [
        f"{name} is {_sizes(given[name])} there and {_sizes(tensor)} here"
        for name, tensor in wanted.items()
        if name in given and _sizes(given[name]) != _sizes(tensor)
    ]
    problems += [f"{name} is missing" for name in wanted if name not in given]
    problems += [f"{name} has no place here" for name in given if name not in wanted]
    if problems:
        listed = "".join(f"\n  {line}" for line in problems[:5])
        raise UserError(f"{len(problems)} weights do not fit {type(model).__name__}:{listed}")
    model.load_state_dict({name: given[name].reshape(wanted[name].shape) for name in wanted})


def _disagreements(options: Mapping[str, Any], model: Any, front_end: FrontEnd) -> Iterator[str]:
    """Settings that change the answers but not the weights' shapes."""
    theirs, stored = dict(options), front_end.stored_clips
    if "mr2hd" in theirs:
        theirs["feedback"] = "mr2hd" if theirs["mr2hd"] else "hd2mr"
    if isinstance(theirs.get("v_feat_dirs"), list):
        theirs["folders"] = [Path(str(folder)).name for folder in theirs["v_feat_dirs"]]
    ours = {
        "nheads": ("model.heads", model.spec.heads),
        "feedback": ("model.feedback", getattr(model, "feedback", None)),
        "em_iter": ("model.rounds", getattr(model, "rounds", None)),
        "num_prompts": ("model.chosen_prompts", getattr(model, "chosen_prompts", None)),
        "clip_length": ("stored_features.clips.clip_seconds", stored and stored.clip_seconds),
        "folders": (
            "stored_features.clips.sources",
            stored and [Path(source).name for source in stored.sources],
        ),
    }
    for name, (key, value) in ours.items():
        if value is not None and theirs.get(name, value) != value:
            yield f"{key} is {value!r}, but it was trained with {theirs[name]!r}"


def convert_lighthouse(config: Config, source: str | Path, out: str | Path) -> None:
    """Write ``source`` as a checkpoint of ``config``, which names the model and its features."""
    if Path(out).exists():
        raise UserError(f"{out} exists already. Name a new file, or remove that one.")
    content = load_foreign_checkpoint(source)
    weights, options = content.get("model"), content.get("opt")
    if not isinstance(weights, Mapping) or not all(
        isinstance(name, str) and torch.is_tensor(tensor) for name, tensor in weights.items()
    ):
        raise UserError(f"{source} is not a Lighthouse checkpoint: it has no 'model' weights.")
    model, front_end = build_model(config), build_front_end(config)
    remedy = "Name the config of its model and data set, or adjust this one with --cfg-options."
    try:
        load_lighthouse_weights(model, weights)
    except UserError as error:
        raise UserError(f"{source}: {error}\n{remedy}") from error
    if found := [*_disagreements(options if isinstance(options, dict) else {}, model, front_end)]:
        raise UserError("\n  ".join([f"{source} does not fit the config:", *found]) + f"\n{remedy}")
    write_checkpoint(out, {"state_dict": model.state_dict()}, config, front_end.record_features())
