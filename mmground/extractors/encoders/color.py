"""An encoder with no weights, for footage in which colour tells things apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mmground.extractors.encoders.base import ClipEncoder, ImageEncoder
from mmground.io.video import Frame
from mmground.registry import EXTRACTORS

_PICTURE_WIDTH = 160


@EXTRACTORS.register_module()
@dataclass(kw_only=True)
class ColorHistogram(ClipEncoder, ImageEncoder):
    """The square root of an RGB histogram, for each of ``bands`` rows of the picture.

    A feature has ``bands * levels ** 3`` values.
    """

    levels: int = 4
    bands: int = 1

    def picture(self, frame: Frame) -> np.ndarray:
        return frame.resized(_PICTURE_WIDTH, max(1, _PICTURE_WIDTH * frame.height // frame.width))

    def encode_clips(self, clips: np.ndarray) -> np.ndarray:
        side_by_side = [np.concatenate(pictures, axis=1) for pictures in clips]
        return self.encode_images(side_by_side)

    def encode_images(self, images: Sequence[np.ndarray]) -> np.ndarray:
        colors = self.levels**3
        counts = np.zeros((len(images), self.bands * colors), np.float32)
        for row, image in zip(counts, images, strict=True):
            red, green, blue = np.moveaxis((image.astype(np.int32) * self.levels) >> 8, -1, 0)
            band = np.arange(len(image))[:, None] * self.bands // len(image)
            bins = band * colors + (red * self.levels + green) * self.levels + blue
            row[:] = np.bincount(bins.ravel(), minlength=len(row))
        return np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))
