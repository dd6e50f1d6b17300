"""Transforms of the query expansion plug-in, and the perturbations of its ablations."""

import zlib
from dataclasses import dataclass, replace

import numpy as np

from mmground.datasets.dataset import Sample
from mmground.errors import UserError
from mmground.registry import TRANSFORMS

_SIDES = ("start", "end")
_MAX_DRAWS = 100


def _fixed_rng(*keys: object) -> np.random.Generator:
    """The same draws for the same keys, in every epoch and process."""
    return np.random.default_rng(zlib.crc32(ascii(keys).encode()))


@TRANSFORMS.register_module()
class LoadExpansions:
    """Adds the descriptions of the query's start and end, from the query's text encoder.

    They are ``start_tokens`` and ``end_tokens``, (L, D), and the pooled ``start_sentence`` and
    ``end_sentence``, (E,).
    """

    def __call__(self, sample: Sample) -> Sample:
        text, added = sample["_text"], {}
        if not (text.front_end.expander and text.front_end.text):
            raise UserError("LoadExpansions needs a front_end with an 'expander' and a 'text'.")
        for side, description in zip(_SIDES, text.expansions[sample["row"].query], strict=True):
            added[f"{side}_tokens"], added[f"{side}_sentence"] = text.encoded(description)
        return sample | added


@TRANSFORMS.register_module()
@dataclass
class SwapDescriptions:
    """Exchanges start and end for a fixed ``share`` of the queries: table 3's noisy query."""

    share: float = 0.5

    def __call__(self, sample: Sample) -> Sample:
        if _fixed_rng(sample["row"].query).random() >= self.share:
            return sample
        return sample | {
            f"{side}_{kind}": sample[f"{other}_{kind}"]
            for side, other in (_SIDES, _SIDES[::-1])
            for kind in ("tokens", "sentence")
        }


@TRANSFORMS.register_module()
class LabelFromQuery:
    """Has the soft labels compare clips with the query itself: table 4's original query."""

    def __call__(self, sample: Sample) -> Sample:
        pooled = sample["_text"].encoded(sample["row"].query).pooled
        return sample | {f"{side}_sentence": pooled for side in _SIDES}


@TRANSFORMS.register_module()
@dataclass
class BoundaryNoise:
    """Moves each boundary by a random share of its window's length, as in the paper's figure 6.

    It changes the row, so it goes between ``LoadClips`` and the transforms that make labels. A
    row's noise depends on the run's seed and not on the epoch, or it would average out. A draw
    that leaves nothing of a window inside the video is repeated.

    Attributes:
        distribution: "normal", with ``scale`` as its deviation, or "uniform" within ±``scale``.
    """

    distribution: str
    scale: float

    def __post_init__(self) -> None:
        if self.distribution not in ("normal", "uniform") or not self.scale >= 0:
            raise UserError(f"{self} needs 'normal' or 'uniform', and a scale from 0 up.")

    def _moved(self, window: np.ndarray, limits: tuple, rng: np.random.Generator) -> np.ndarray:
        for _ in range(_MAX_DRAWS):
            unit = rng.normal(size=2) if self.distribution == "normal" else rng.uniform(-1, 1, 2)
            moved = (window + (window[1] - window[0]) * self.scale * unit).clip(*limits)
            if moved[1] > moved[0]:
                return moved
        return window

    def __call__(self, sample: Sample) -> Sample:
        if "windows" in sample:
            raise UserError("Put BoundaryNoise before WindowLabels, at the top of train_pipeline.")
        row, limits = sample["row"], (sample["offset"], sample["offset"] + sample["duration"])
        rng = _fixed_rng(sample["_draw"].seed[:1], str(row.qid), row.vid)
        windows = np.reshape(row.windows, (-1, 2)).clip(*limits)
        moved = tuple(tuple(self._moved(window, limits, rng).tolist()) for window in windows)
        return sample | {"row": replace(row, windows=moved)}
