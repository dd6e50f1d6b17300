"""The encoder interfaces. One class may offer several of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mmground.errors import UserError
from mmground.extractors.base import Extractor, runtime_option
from mmground.io.video import Frame


@dataclass(kw_only=True)
class ImageEncoder(Extractor):
    """Gives a feature for each picture, such as the crop of a box."""

    def encode_images(self, images: Sequence[np.ndarray]) -> np.ndarray:
        """N pictures, (H, W, 3) uint8 RGB of any sizes, to (N, D) float32. N may be 0."""
        raise NotImplementedError


@dataclass(kw_only=True)
class ClipEncoder(Extractor):
    """Gives a feature for each clip. Clip i covers seconds [i, i + 1) * ``clip_seconds``.

    Attributes:
        frames_per_clip: How many pictures stand for a clip, evenly spaced in time.
        batch_size: Clips in one call of ``encode_clips``.
    """

    clip_seconds: float = 1.0
    frames_per_clip: int = 1
    batch_size: int = runtime_option(8)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.clip_seconds <= 0 or min(self.frames_per_clip, self.batch_size) < 1:
            raise UserError("clip_seconds, frames_per_clip and batch_size must be above 0.")

    def picture(self, frame: Frame) -> np.ndarray:
        """The frame as this encoder wants it: (H, W, 3) uint8 RGB, the same size for a video."""
        raise NotImplementedError

    def encode_clips(self, clips: np.ndarray) -> np.ndarray:
        """(N, frames_per_clip, H, W, 3) uint8 to (N, D) float32."""
        raise NotImplementedError


class TextFeatures(NamedTuple):
    """``tokens`` is (L, D), unpadded; ``pooled`` is (E,), in the joint image-text space."""

    tokens: np.ndarray
    pooled: np.ndarray


@dataclass(kw_only=True)
class TextEncoder(Extractor):
    """Gives contextual features for a sentence."""

    def encode_sentences(self, sentences: Sequence[str]) -> list[TextFeatures]:
        raise NotImplementedError


@dataclass(kw_only=True)
class WordEncoder(Extractor):
    """Gives each word a vector that does not depend on its neighbours."""

    def encode_words(self, words: Sequence[str]) -> np.ndarray:
        """N lower-case words to (N, D) float32; zeros for a word that is not known."""
        raise NotImplementedError
