"""``mmground cache``: what the cache holds, and clearing it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from mmground.io.cache import cache_root

# The folder may be shared with other things, so only a path that a CacheEntry makes is ours.
_ENTRY = re.compile(r"v\d+/[a-z_]+/([0-9a-f]{2})/\1[0-9a-f]{30}\.npz")


def _entries(root: Path) -> Iterator[Path]:
    for path in root.glob("v*/*/*/*.npz"):
        if _ENTRY.fullmatch(path.relative_to(root).as_posix()) and path.is_file():
            yield path


def _summary(sizes: list[int]) -> dict[str, Any]:
    return {"files": len(sizes), "megabytes": round(sum(sizes) / 1e6, 2)}


def describe_cache() -> dict[str, Any]:
    """The folder, the size of each kind of entry, and the LLM reply files."""
    root = cache_root()
    sizes: dict[str, list[int]] = {}
    for path in _entries(root):
        with suppress(FileNotFoundError):  # Another process may be clearing.
            sizes.setdefault(path.parts[-3], []).append(path.stat().st_size)
    return {
        "folder": str(root),
        **_summary([size for of_kind in sizes.values() for size in of_kind]),
        "kinds": {kind: _summary(sizes[kind]) for kind in sorted(sizes)},
        "reply_files": sorted(map(str, root.glob("replies-v*/*.jsonl"))),
    }


def clear_cache() -> dict[str, Any]:
    """Delete what can be computed again. LLM reply files, which users correct, stay."""
    before = describe_cache()
    for path in list(_entries(cache_root())):
        path.unlink(missing_ok=True)
    return describe_cache() | {"cleared": {key: before[key] for key in ("files", "megabytes")}}
