"""What every extractor has: settings that key its cache entries, and things that it needs."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from pathlib import Path
from textwrap import shorten
from typing import Any, ClassVar, Protocol, TypeVar

from mmground.errors import UserError
from mmground.io.cache import Arrays, content_digest
from mmground.io.video import Frame
from mmground.registry import EXTRACTORS

T = TypeVar("T")


def runtime_option(default: T) -> T:
    """A field that cannot change the output, such as a batch size, and so is not in the key."""
    return field(default=default, metadata={"runtime": True})


def file_setting(what: str, default: str | None = None) -> Any:
    """A field that names a local file; ``what`` says what it is and where it comes from."""
    return field(default=default, metadata={"file": what})


def hub_setting(default: str) -> str:
    """A field that names a model on the Hugging Face hub, or a folder that holds one."""
    return field(default=default, metadata={"hub": True})


@dataclass(kw_only=True)
class Extractor:
    """A dataclass of settings. Building one is free: weights load on first use.

    A field given as ``dict(type=...)`` is built as an extractor too.
    """

    #: Raise this when a change to the code changes the output for the same settings.
    revision: ClassVar[int] = 1

    def __post_init__(self) -> None:
        for name, value in list(vars(self).items()):
            if isinstance(value, dict) and "type" in value:
                setattr(self, name, EXTRACTORS.build(value))

    def settings(self) -> dict[str, Any]:
        """Everything that the output depends on, as JSON data; files stand as their hashes."""
        settings: dict[str, Any] = {"type": type(self).__name__, "revision": self.revision}
        for spec in fields(self):
            value = getattr(self, spec.name)
            names_weights = "file" in spec.metadata or "hub" in spec.metadata
            if isinstance(value, Extractor):
                value = value.settings()
            elif names_weights and value is not None and Path(value).exists():
                value = content_digest(value)
            if "runtime" not in spec.metadata:
                settings[spec.name] = value
        return settings

    def missing(self) -> Iterator[str]:
        """One line for each file or model that is needed and cannot be had."""
        for spec in fields(self):
            value = getattr(self, spec.name)
            if isinstance(value, Extractor):
                yield from value.missing()
            elif "file" in spec.metadata and value is not None and not Path(value).exists():
                yield f"{value}: {spec.metadata['file']}"
            elif "hub" in spec.metadata and not _hub_model_available(model_source(value)):
                yield (
                    f"{value}: neither a folder nor a model that downloads from huggingface.co "
                    f"(the '{spec.name}' setting of {type(self).__name__}). With no network, put "
                    f"a copy in $MMGROUND_MODELS/{value}"
                )


def model_source(name: str) -> str:
    """``$MMGROUND_MODELS/<name>`` if there is one. Keys and checkpoints keep the name."""
    root = os.environ.get("MMGROUND_MODELS")
    copy = Path(root, name).expanduser() if root else None
    return str(copy) if copy and copy.is_dir() else name


def _hub_model_available(name: str) -> bool:
    from transformers.utils import cached_file

    for local_files_only in (True, False):
        try:
            return cached_file(name, "config.json", local_files_only=local_files_only) is not None
        except OSError:
            continue
    return False


def load_pretrained(loader: Any, name: str, **options: Any) -> Any:
    """``loader.from_pretrained(name)``; a model comes in eval mode, on the GPU if there is one.

    The name may come from someone else's checkpoint, so the model's own code is never run.
    """
    import torch
    from mmengine.device import get_device

    try:
        loaded = loader.from_pretrained(model_source(name), trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        cause = shorten(str(error), 400)  # It may list every kind of model.
        raise UserError(f"Cannot load the model {name}: {cause}") from error
    return loaded.eval().to(get_device()) if isinstance(loaded, torch.nn.Module) else loaded


class Tap(Protocol):
    """Takes what one extractor needs from a video as its frames go by, once and in order.

    A tap holds at most a batch of pictures, so memory does not grow with the video's length.
    """

    def push(self, frame: Frame) -> None: ...

    def finish(self) -> Arrays: ...
