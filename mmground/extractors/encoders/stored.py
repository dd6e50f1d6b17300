"""Features that were extracted elsewhere, such as Lighthouse's folders."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mmground.errors import UserError, VideoError
from mmground.extractors.base import Extractor
from mmground.io.features import find_feature_file, read_features
from mmground.registry import EXTRACTORS
from mmground.structures.geometry import unit_length

#: Extractors treat a video's last seconds differently. Lengths may differ by the larger of these.
SLACK_CLIPS = 3
SLACK_SHARE = 0.05


@EXTRACTORS.register_module()
@dataclass(kw_only=True)
class StoredClips(Extractor):
    """Clip features from one or more sources, side by side.

    Attributes:
        sources: Folders of npz or npy files, or HDF5 files.
        clip_seconds: The time from one row to the next.
    """

    sources: Sequence[str]
    clip_seconds: float

    def __post_init__(self) -> None:
        sources = [self.sources] if isinstance(self.sources, str | Path) else self.sources
        self.sources = [str(source) for source in sources]
        if not self.sources or not self.clip_seconds > 0:
            raise UserError("StoredClips needs at least one source, and clip_seconds above 0.")

    def missing(self) -> Iterator[str]:
        for source in self.sources:
            if not Path(source).exists():
                yield f"{source}: clip features, as <vid>.npz or <vid>.npy files or one HDF5 file"

    def load(self, vid: str) -> np.ndarray:
        """(T, D) float32: each source's rows L2-normalised, cut to the shortest, and joined."""
        parts = [read_features(source, vid) for source in self.sources]
        lengths = [len(part) for part in parts]
        if max(lengths) - min(lengths) > max(SLACK_CLIPS, SLACK_SHARE * max(lengths)):
            counts = ", ".join(f"{n} in {at}" for n, at in zip(lengths, self.sources, strict=True))
            raise VideoError(
                f"The features of {vid!r} differ in their number of clips: {counts}. Every source "
                f"must hold one row for each {self.clip_seconds:g} s."
            )
        ends = np.cumsum([part.shape[1] for part in parts])
        joined = np.empty((min(lengths), ends[-1]), np.float32)
        for part, columns in zip(parts, np.hsplit(joined, ends[:-1]), strict=True):
            unit_length(part[: len(joined)], out=columns)
        return joined


@EXTRACTORS.register_module()
@dataclass(kw_only=True)
class StoredText(Extractor):
    """Token features in ``qid<qid>.npz`` or ``<qid>.npz``, under ``last_hidden_state``."""

    folder: str

    def __post_init__(self) -> None:
        self.folder = str(self.folder)

    def missing(self) -> Iterator[str]:
        if not Path(self.folder).is_dir():
            yield f"{self.folder}: text features, as qid<qid>.npz files"

    def load(self, qid: Any) -> np.ndarray | None:
        """(L, D) float32 as stored, not normalised; None when the query has no file."""
        for name in (f"qid{qid}", str(qid)):
            # An id is not a path: "a/7" must not be given the features of "7".
            path = find_feature_file(self.folder, name)
            if path is not None and path.with_suffix("") == Path(self.folder, name):
                return read_features(self.folder, name, key="last_hidden_state")
        return None
