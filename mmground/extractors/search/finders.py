"""Two ways to find a noun's boxes, which differ in how much can be done before it is known."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from mmground.errors import UserError
from mmground.extractors.base import Extractor
from mmground.extractors.detectors.base import Detector, Vocabulary
from mmground.extractors.detectors.owlvit import OwlViT, Patches
from mmground.extractors.search.nouns import PEOPLE, THINGS
from mmground.io.cache import Arrays
from mmground.io.video import Frame
from mmground.registry import EXTRACTORS
from mmground.structures.detections import Detections

_LEAST_OBJECT_SCORE = 0.1
# A thing is at a box if this share of it lies inside, as half of a ridden bicycle does.
_AT_THE_BOX = 0.4
# Scores below this all mean that the thing is not seen.
_UNSEEN_SCORE = 0.01
# OWL-ViT's own scale, on a box that holds an object, from cosines to logits.
_LOGITS_A_COSINE = 10.0


@dataclass(kw_only=True)
class Finder(Extractor):
    """Looks at frames once, and finds boxes in what it kept of them: their ``sights``."""

    detector: Detector

    def depends_on(self, nouns: Vocabulary) -> Vocabulary | None:
        """What the sights depend on, besides the frames and the settings."""
        raise NotImplementedError

    def look(self, frames: Sequence[Frame], nouns: Vocabulary) -> list[Arrays]:
        """A sight for each frame. Its arrays are equally long."""
        raise NotImplementedError

    def find(self, sight: Arrays, nouns: Vocabulary) -> Detections:
        raise NotImplementedError

    def things(self, sight: Arrays) -> np.ndarray:
        """(N, 4) boxes that are likely to be asked about, the likeliest first."""
        raise NotImplementedError

    def preference(self, features: np.ndarray, phrase: str, nouns: Vocabulary) -> np.ndarray:
        """(N,) logits by which ``phrase`` suits boxes better than any of the ``nouns`` does."""
        return np.zeros(len(features))

    def company(self, sight: Arrays, boxes: np.ndarray, phrases: Sequence[str]) -> np.ndarray:
        """(N,) mean log score with which the things of ``phrases`` are found at each box."""
        return np.zeros(len(boxes))


@EXTRACTORS.register_module()
@dataclass(kw_only=True)
class PatchFinder(Finder):
    """Keeps all that OWL-ViT sees, so a new noun costs no pass over the pictures.

    Embeddings are kept in 4 bits a value, which moves a logit by about 0.05.
    """

    detector: OwlViT

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.detector, OwlViT):
            raise UserError("A PatchFinder needs OwlViT. Put other detectors in a PromptedFinder.")

    def depends_on(self, nouns: Vocabulary) -> None:
        return None

    def look(self, frames: Sequence[Frame], nouns: Vocabulary) -> list[Arrays]:
        sights = []
        for patches in self.detector.embed_frames(frames):
            sight = patches._asdict()
            sight["codes"], sight["steps"] = pack(sight.pop("embeddings"))
            sights.append(sight)
        return sights

    def find(self, sight: Arrays, nouns: Vocabulary) -> Detections:
        embeddings = unpack(sight["codes"], sight["steps"])
        patches = Patches(sight["boxes"], embeddings, sight["shifts"], sight["scales"])
        return self.detector.match(patches, list(map(_caption, nouns)))

    def things(self, sight: Arrays) -> np.ndarray:
        found = self.find(sight, PEOPLE + THINGS)
        return found.boxes[found.scores >= _LEAST_OBJECT_SCORE]

    def preference(self, features: np.ndarray, phrase: str, nouns: Vocabulary) -> np.ndarray:
        cosines = self.detector.embed_entries([phrase, *map(_caption, nouns)]) @ features.T
        return _LOGITS_A_COSINE * (cosines[0] - cosines[1:].max(axis=0))

    def company(self, sight: Arrays, boxes: np.ndarray, phrases: Sequence[str]) -> np.ndarray:
        if not phrases:
            return np.zeros(len(boxes))
        texts = self.detector.embed_entries(list(map(_caption, phrases)))
        cosines = texts @ unpack(sight["codes"], sight["steps"]).T
        scores = expit((cosines + sight["shifts"]) * sight["scales"])
        near = _share_inside(sight["boxes"], boxes[:, None]) >= _AT_THE_BOX
        return np.log((scores * near[:, None]).max(axis=2) + _UNSEEN_SCORE).mean(axis=1)


@EXTRACTORS.register_module()
@dataclass(kw_only=True)
class PromptedFinder(Finder):
    """Runs any detector, such as Grounding DINO, once for each noun that is asked for."""

    def depends_on(self, nouns: Vocabulary) -> Vocabulary:
        return nouns

    def look(self, frames: Sequence[Frame], nouns: Vocabulary) -> list[Arrays]:
        return [vars(found) for found in self.detector.detect(frames, [nouns])[0]]

    def find(self, sight: Arrays, nouns: Vocabulary) -> Detections:
        return Detections(**sight)

    def things(self, sight: Arrays) -> np.ndarray:
        return sight["boxes"][np.argsort(-sight["scores"], kind="stable")]


def _share_inside(parts: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    shared = np.minimum(parts[..., 2:], boxes[..., 2:]) - np.maximum(parts[..., :2], boxes[..., :2])
    areas = np.maximum(parts[..., 2:] - parts[..., :2], 1).prod(axis=-1)
    return shared.clip(min=0).prod(axis=-1) / areas


def _caption(noun: str) -> str:
    """OWL-ViT learned from such prompts, and scores a bare noun several times lower."""
    return f"a photo of {'an' if noun.startswith(tuple('aeiou')) else 'a'} {noun}"


def pack(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(N, D) to (N, D / 2) uint8 that hold two of 16 levels each, and the (N,) level spacings."""
    steps = np.maximum(np.abs(values).max(axis=1), 1e-12) / 7.5
    levels = np.round(values / steps[:, None] + 7.5).astype(np.uint8)
    high, low = np.split(levels, 2, axis=1)
    return high << 4 | low, steps


def unpack(codes: np.ndarray, steps: np.ndarray) -> np.ndarray:
    values = np.concatenate([codes >> 4, codes & 15], axis=1).astype(np.float32)
    values -= 7.5
    values *= steps[:, None]
    return values
