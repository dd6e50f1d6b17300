"""Reading a config, and joining its top-level keys into the parts that get built."""

import glob
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mmengine.config import Config
from mmengine.utils import import_modules_from_strings

from mmground.errors import UserError
from mmground.extractors.front_end import FrontEnd
from mmground.registry import EXTRACTORS, MODELS
from mmground.upstream.config_paths import PREFIX, shipped_config

_DATA_ROOT = "{data_root}"


def load_config(
    name: str | Path,
    data_root: str | Path | None = None,
    work_dir: str | Path | None = None,
    options: Mapping[str, Any] | None = None,
) -> Config:
    """Read a config file, or one of ours named as ``mmground::folder/file.py``, with overrides."""
    name = str(name)
    path = shipped_config(name.removeprefix(PREFIX)) if name.startswith(PREFIX) else Path(name)
    if not path.is_file():
        raise UserError(f"There is no config at {name}. Ours are in {shipped_config('')}.")
    try:
        config = Config.fromfile(path, import_custom_modules=False, lazy_import=False)
        config.merge_from_dict(dict(options or {}))
        if config.get("custom_imports"):
            folders = map(str, (path.parent.absolute(), Path.cwd()))
            sys.path += [folder for folder in folders if folder not in sys.path]
            import_modules_from_strings(**config.custom_imports)
    except Exception as error:  # A config is a program, so anything can go wrong in it.
        raise UserError(f"Cannot read the config {name}: {error.__cause__ or error!r}") from error
    config.data_root = str(Path(data_root or config.get("data_root", ".")).expanduser().absolute())
    config.work_dir = str(work_dir or config.get("work_dir") or Path("work_dirs", path.stem))
    return config


def _fill_data_root(value: Any, root: str) -> Any:
    if isinstance(value, Mapping):
        return {key: _fill_data_root(item, root) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_fill_data_root(item, root) for item in value]
    return value.replace(_DATA_ROOT, root) if isinstance(value, str) else value


def _expand_sources(patterns: list[str], root: str) -> list[str]:
    """Expand ``*`` in name order. Lighthouse's ``*_text`` folders hold no clips."""
    sources = []
    for pattern in patterns:
        found = sorted(glob.glob(_fill_data_root(pattern, glob.escape(root))))  # noqa: PTH207
        clips = [path for path in found if not path.endswith("_text")]
        sources += clips or [_fill_data_root(pattern, root)]
    return sources


def _plugin(config: Config, part: str) -> Any:
    return (config.get("plugin") or {}).get(part)


def _build(registry: Any, settings: Mapping[str, Any], key: str) -> Any:
    try:
        return registry.build(dict(settings))
    except (KeyError, TypeError) as error:
        raise UserError(f"Cannot build the config's '{key}': {error}") from error


def build_front_end(config: Config) -> FrontEnd:
    """``front_end``, with ``vocabulary``, ``stored_features`` and the plug-in's part."""
    root = config.get("data_root", ".")
    parts = {**config.front_end, **(_plugin(config, "front_end") or {})}
    stored = config.get("stored_features") or {}
    if stored.get("text"):
        parts["stored_text"] = {"type": "StoredText", **stored["text"]}
    parts = _fill_data_root(parts, root)
    if stored.get("clips"):
        sources = _expand_sources(stored["clips"]["sources"], root)
        parts["stored_clips"] = {"type": "StoredClips", **stored["clips"], "sources": sources}
    settings = {"type": "FrontEnd", "vocabulary": config.get("vocabulary"), **parts}
    return _build(EXTRACTORS, settings, "front_end")


def build_model(config: Config) -> Any:
    """``model``, with the plug-in's part if there is one."""
    plugin = _plugin(config, "model")
    settings = config.model.to_dict() | ({"plugin": plugin.to_dict()} if plugin else {})
    return _build(MODELS, settings, "model")


def pipeline_steps(config: Config, training: bool) -> list[dict]:
    """``pipeline`` and the plug-in's steps; in training, ``train_pipeline`` follows in each."""
    keys = ["pipeline", "train_pipeline"] if training else ["pipeline"]
    return [step for key in keys for step in [*config.get(key, []), *(_plugin(config, key) or [])]]
