"""Reading a config, and joining its top-level keys into the parts that get built."""

import difflib
import glob
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path
from typing import Any

from mmengine.config import Config
from mmengine.utils import import_modules_from_strings

from mmground.errors import UserError
from mmground.extractors.front_end import FrontEnd
from mmground.registry import EXTRACTORS, MODELS
from mmground.upstream.config_paths import PREFIX, shipped_config

_DATA_ROOT = "{data_root}"
_HDF5_SUFFIXES = (".h5", ".hdf5", ".hdf", ".he5")

#: Every top-level key that something reads. docs/configs.md describes them.
_KEYS = (
    *("data_root", "ann_files", "data_help", "vocabulary", "stored_features", "dataset"),
    *("front_end", "model", "pipeline", "train_pipeline", "train_on_labels", "plugin"),
    *("train_dataloader", "val_dataloader", "test_dataloader", "metric", "max_unusable_share"),
    *("optim_wrapper", "param_scheduler", "train_cfg", "randomness", "load_from"),
    *("default_hooks", "custom_hooks", "custom_imports", "visualizer", "log_processor"),
    *("log_level", "work_dir"),
)
#: The keys inside those that no constructor gets to check.
_INNER_KEYS = {
    "ann_files": ("train", "val", "test"),
    "stored_features": ("clips", "text"),
    "plugin": ("model", "front_end", "pipeline", "train_pipeline"),
}
_MISTAKES = (
    *(ArithmeticError, AssertionError, AttributeError, ImportError),
    *(LookupError, RuntimeError, TypeError, ValueError),
)
_UNKNOWN_TYPE = re.compile(r"([\w.]+) is not in the .* registry")
_REGISTER = (
    "If it is your own, name its module in the config's custom_imports, and give that config along "
    "with a checkpoint."
)


@contextmanager
def building(key: str) -> Iterator[None]:
    """Report what goes wrong in the block as a mistake in the config's ``key``."""
    try:
        yield
    except _MISTAKES as error:
        unknown_type = _UNKNOWN_TYPE.search(str(error))
        cause = (
            f"{unknown_type[1]} is not a registered type. {_REGISTER}" if unknown_type else error
        )
        raise UserError(f"Cannot build the config's {key}: {cause}") from error


def require_count(name: str, value: Any, least: int = 1) -> int:
    """For use under ``building``, which adds the part of the config."""
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} is {value!r}. Give a whole number from {least} up.")
    return int(value)


def _require_known(keys: Iterable[str], known: Sequence[str], prefix: str = "") -> None:
    for key in keys:
        if key not in known:
            meant = difflib.get_close_matches(key, known, n=1) or known
            raise UserError(f"Nothing reads the setting {prefix}{key}. Try {', '.join(meant)}.")


def apply_options(config: Config, options: Mapping[str, Any]) -> None:
    """Change values by dotted key, and refuse a key that would be silently ignored."""
    _require_known((key.partition(".")[0] for key in options), _KEYS)
    with building("options"):
        config.merge_from_dict(dict(options))
        # A config file may have variables of its own, but not ones that look like slips.
        slips = (key for key in config if difflib.get_close_matches(key, _KEYS, cutoff=0.88))
        _require_known(slips, _KEYS)
        for key, known in _INNER_KEYS.items():
            _require_known(config.get(key) or {}, known, f"{key}.")
    config.data_root = str(Path(str(config.get("data_root", "."))).expanduser().absolute())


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
        apply_options(
            config, {**(options or {}), **({"data_root": data_root} if data_root else {})}
        )
        if config.get("custom_imports"):
            folders = map(str, (path.parent.absolute(), Path.cwd()))
            sys.path += [folder for folder in folders if folder not in sys.path]
            import_modules_from_strings(**config.custom_imports)
    except UserError as error:
        raise UserError(f"{name}: {error}") from error
    except Exception as error:  # A config is a program, so anything can go wrong in it.
        raise UserError(f"Cannot read the config {name}: {error.__cause__ or error!r}") from error
    work_dir = work_dir or config.get("work_dir") or Path("work_dirs", path.stem)
    config.work_dir = str(Path(str(work_dir)).expanduser())
    return config


def _fill_data_root(value: Any, root: str) -> Any:
    if isinstance(value, Mapping):
        return {key: _fill_data_root(item, root) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_fill_data_root(item, root) for item in value]
    return value.replace(_DATA_ROOT, root) if isinstance(value, str) else value


def _holds_clips(path: Path) -> bool:
    """Not Lighthouse's ``*_text`` folders, nor an archive or what unpacking one leaves."""
    if path.is_dir():
        return not path.name.endswith(("_text", "__MACOSX"))
    return path.suffix.lower() in _HDF5_SUFFIXES


def _expand_sources(patterns: str | list[str], root: str) -> list[str]:
    """Expand ``*`` in name order."""
    sources = []
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        found = sorted(glob.glob(_fill_data_root(pattern, glob.escape(root))))  # noqa: PTH207
        clips = [path for path in found if _holds_clips(Path(path))]
        sources += clips or [_fill_data_root(pattern, root)]
    return sources


def _plugin(config: Config, part: str) -> Any:
    return (config.get("plugin") or {}).get(part)


@building("front_end or stored_features")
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
    return EXTRACTORS.build(settings)


@building("model")
def build_model(config: Config) -> Any:
    """``model``, with the plug-in's part if there is one."""
    plugin = _plugin(config, "model")
    settings = config.model.to_dict() | ({"plugin": plugin.to_dict()} if plugin else {})
    return MODELS.build(settings)


def pipeline_steps(config: Config, training: bool) -> list[dict]:
    """``pipeline`` and the plug-in's steps; in training, ``train_pipeline`` follows in each."""
    keys = ["pipeline", "train_pipeline"] if training else ["pipeline"]
    return [step for key in keys for step in [*config.get(key, []), *(_plugin(config, key) or [])]]
