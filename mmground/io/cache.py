"""The on-disk cache of extractor output, keyed by content and settings."""

import hashlib
import json
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from mmground.errors import UserError
from mmground.io.atomic import atomic_path

FORMAT_VERSION = 1

Arrays = dict[str, np.ndarray]


def cache_root() -> Path:
    """``$MMGROUND_CACHE``, or else the platform's cache folder."""
    chosen = os.environ.get("MMGROUND_CACHE")
    return Path(chosen).expanduser() if chosen else user_cache_path("mmground")


def digest(value: Any) -> str:
    """A file-name-safe hash of JSON data."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


class CacheEntry:
    """Named arrays stored under a key of JSON data. No part of the key reaches the file name."""

    def __init__(self, kind: str, *key: Any) -> None:
        self.key = digest(key)
        self.path = cache_root() / f"v{FORMAT_VERSION}" / kind / self.key[:2] / f"{self.key}.npz"

    def exists(self) -> bool:
        # A damaged entry counts as missing, and so is made again.
        return zipfile.is_zipfile(self.path)

    def read(self) -> Arrays:
        try:
            with np.load(self.path) as arrays:
                return dict(arrays)
        except (zipfile.BadZipFile, ValueError) as error:
            self.path.unlink(missing_ok=True)
            raise UserError(
                f"The cache entry {self.path} was damaged, and is now removed. Run the command "
                "again; to go on with a training, add --resume."
            ) from error

    def write(self, arrays: Mapping[str, Any]) -> None:
        with atomic_path(self.path) as partial:
            np.savez(partial, allow_pickle=False, **arrays)


def content_digest(path: str | Path) -> str:
    """A hash of a file's bytes, or of the names and bytes of the files in a folder.

    A large file is read once: its hash is remembered for as long as its size and times stand.
    """
    path = Path(path).resolve()
    if path.is_dir():
        files = sorted(file for file in path.iterdir() if file.is_file())
        return digest([(file.name, content_digest(file)) for file in files])

    def hash_bytes() -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    stat = path.stat()
    if stat.st_size < 2**20:
        return hash_bytes()
    memo = CacheEntry("digests", str(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    if not memo.exists():
        memo.write({"sha256": hash_bytes()})
    return str(memo.read()["sha256"])
