"""Our checkpoint file: tensors and plain data only, so loading one runs no code."""

import io
import json
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from mmengine.config import Config

from mmground.errors import UserError
from mmground.extractors.front_end import FeatureRecord
from mmground.io.atomic import atomic_path

FORMAT_VERSION = 1
#: In a work folder, the weights that scored highest in validation.
BEST = "best.pth"
START_ANEW = "To start from its weights, give a new --work-dir and --cfg-options load_from=FILE."

#: The top-level config keys that a checkpoint keeps: those that say how to run its model.
_STORED_KEYS = (
    "ann_files",
    "data_root",
    "front_end",
    "model",
    "pipeline",
    "plugin",
    "stored_features",
    "vocabulary",
)
#: Never written to a checkpoint and never taken from one: where text is sent, or files written.
_PRIVATE_KEYS = frozenset({"url", "replies", "_scope_"})


@dataclass(frozen=True)
class Checkpoint:
    """A checkpoint that was read. ``content`` is the whole dictionary, as hooks expect it."""

    path: Path
    content: dict[str, Any]
    config: Config
    features: FeatureRecord

    def load_into(self, model: torch.nn.Module) -> None:
        try:
            model.load_state_dict(self.content["state_dict"])
        except (AttributeError, RuntimeError) as error:
            raise UserError(f"{self.path} does not fit the config's model: {error}") from error
        if any(weight.isnan().any() for weight in model.parameters()):
            raise UserError(f"{self.path} has weights that are NaN. Give another checkpoint.")

    def require_same_run(self, config: Config) -> None:
        """Refuse to resume under a config that describes another model."""
        given = _stored_part(config)
        keys = ("model", "pipeline", "plugin")
        changed = [key for key in keys if self.config.get(key) != given.get(key)]
        changed += ["seed"] * (self.content["meta"].get("seed") != config.randomness.seed)
        if self.path.name != BEST and not {"optimizer", "loop"} <= self.content.keys():
            raise UserError(f"{self.path} holds only weights, and cannot resume. {START_ANEW}")
        if changed:
            raise UserError(
                f"{self.path} belongs to a run with another {' and '.join(changed)}. "
                "Resume with that run's config, or give a new --work-dir."
            )


def _without_private(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in _PRIVATE_KEYS}


def _parse_config(text: str) -> dict[str, Any]:
    config = json.loads(text, object_hook=_without_private)
    return {key: config[key] for key in _STORED_KEYS if key in config}


def _stored_part(config: Config) -> dict[str, Any]:
    return _parse_config(json.dumps(config.to_dict(), default=str))


def _require_registered_names(settings: Any, path: Path) -> None:
    """mmengine would import a ``type`` that names a module, and so run whatever the file names."""
    if isinstance(settings, dict):
        name = str(settings.get("type"))
        if not name.isidentifier() or name in sys.modules or find_spec(name):
            raise UserError(f"{path} names the type {settings['type']!r}, which is not registered.")
        settings = list(settings.values())
    if isinstance(settings, list):
        for item in settings:
            _require_registered_names(item, path)


def write_checkpoint(
    path: str | Path, content: dict[str, Any], config: Config, features: FeatureRecord
) -> None:
    """Write ``content`` (a ``state_dict`` at least), the config and the features, atomically."""
    meta = content.get("meta", {}) | {
        "format": "mmground",
        "format_version": FORMAT_VERSION,
        "config": json.dumps(_stored_part(config)),
        "features": json.dumps(features),
    }
    # In memory first: torch reports a full disk as an error in its own code.
    saved = io.BytesIO()
    torch.save(content | {"meta": meta}, saved)
    try:
        with atomic_path(path) as partial:
            partial.write_bytes(saved.getbuffer())
    except OSError as error:  # It names no file, or the temporary one.
        raise OSError(error.errno, error.strerror, str(path)) from error


def epoch_checkpoints(work_dir: str | Path) -> list[Path]:
    """A work folder's ``epoch_N.pth`` files, oldest first."""
    paths = [path for path in Path(work_dir).glob("epoch_*.pth") if path.stem[6:].isdecimal()]
    return sorted(paths, key=lambda path: int(path.stem[6:]))


def last_checkpoint(work_dir: str | Path) -> Path | None:
    return next(reversed(epoch_checkpoints(work_dir)), None)


def best_checkpoint(work_dir: str | Path) -> Path | None:
    best = Path(work_dir, BEST)
    return best if best.is_file() else None


def _is_feature_record(record: Any) -> bool:
    return all(isinstance(space, dict) for spaces in record.values() for space in spaces)


def read_checkpoint(
    path: str | Path, remedy: str = "Convert one of Lighthouse's with tools/convert_lighthouse.py."
) -> Checkpoint:
    """``remedy`` ends the message for a file that cannot be read."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise UserError(f"There is no checkpoint at {path}.")
    foreign = UserError(f"{path} is damaged or is not an mmground checkpoint. {remedy}")
    try:
        content = torch.load(path, map_location="cpu", weights_only=True)
        meta = content["meta"]
        if meta["format_version"] > FORMAT_VERSION:
            raise UserError(f"{path} was written by a later mmground; upgrade to read it.")
        config, features = _parse_config(meta["config"]), json.loads(meta["features"])
        _require_registered_names(config, path)
        if not (isinstance(content["state_dict"], dict) and _is_feature_record(features)):
            raise foreign
        return Checkpoint(path, content, Config(config), features)
    except (UserError, PermissionError):
        raise
    except Exception as error:  # A damaged pickle can raise anything.
        raise foreign from error
