"""CLIP's and X-CLIP's vision towers. Features lie in the joint space with their text towers."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from PIL import Image

from mmground.errors import UserError
from mmground.extractors.base import hub_setting, model_source
from mmground.extractors.encoders.base import ClipEncoder, ImageEncoder
from mmground.extractors.encoders.pixels import centre_square, standardise
from mmground.extractors.encoders.towers import load_config, load_parts
from mmground.io.video import Frame
from mmground.registry import EXTRACTORS

if TYPE_CHECKING:
    import torch

XCLIP = "microsoft/xclip-base-patch32"


@EXTRACTORS.register_module()
@dataclass(kw_only=True)
class CLIPEncoder(ClipEncoder, ImageEncoder):
    """A clip's feature is the mean of its pictures' features."""

    model: str = hub_setting("openai/clip-vit-base-patch32")
    precision: str = "auto"

    revision: ClassVar[int] = 2
    parts: ClassVar[tuple[str, ...]] = ("vision_model", "visual_projection")

    def picture(self, frame: Frame) -> np.ndarray:
        return centre_square(frame, self._size, self._size)

    def encode_clips(self, clips: np.ndarray) -> np.ndarray:
        import torch

        if not len(clips):
            return self._no_features()
        with torch.inference_mode():
            like = self._tower.visual_projection.weight
            pixels = standardise(clips, *self._mean_and_std, like).permute(0, 1, 4, 2, 3)
            return self._clip_features(pixels).float().cpu().numpy()

    def encode_images(self, images: Sequence[np.ndarray]) -> np.ndarray:
        features = [self._no_features()]
        for start in range(0, len(images), self.batch_size):
            batch = [self._square(image) for image in images[start : start + self.batch_size]]
            features.append(self.encode_clips(np.stack(batch)[:, None]))
        return np.concatenate(features)

    def _square(self, image: np.ndarray) -> np.ndarray:
        """Padded with grey: cutting a person's box square loses the head, stretching the shape."""
        scale = self._size / max(image.shape[:2])
        height, width = (max(round(side * scale), 1) for side in image.shape[:2])
        scaled = Image.fromarray(image).resize((width, height), Image.Resampling.BICUBIC)
        square = Image.new("RGB", (self._size, self._size), "grey")
        square.paste(scaled, ((self._size - width) // 2, (self._size - height) // 2))
        return np.asarray(square)

    def _no_features(self) -> np.ndarray:
        return np.zeros((0, self._tower.config.projection_dim), np.float32)

    def _clip_features(self, pixels: "torch.Tensor") -> "torch.Tensor":
        """(N, frames, 3, H, W) to (N, D)."""
        return self._frame_features(pixels).float().mean(dim=1)

    def _frame_features(self, pixels: "torch.Tensor") -> "torch.Tensor":
        """(N, frames, 3, H, W) to (N, frames, D)."""
        pooled = self._tower.vision_model(pixel_values=pixels.flatten(0, 1)).pooler_output
        return self._tower.visual_projection(pooled).unflatten(0, pixels.shape[:2])

    @property
    def _tower(self) -> Any:
        tower = load_parts(self.model, self.parts, self.precision)
        # Taken as CLIP, such a tower would mix each picture with its batch mates.
        if hasattr(tower.config.vision_config, "num_frames") and "mit" not in self.parts:
            raise UserError(f"{self.model} is a video model; use it with XCLIPEncoder.")
        return tower

    @cached_property
    def _size(self) -> int:
        return self._tower.config.vision_config.image_size

    @cached_property
    def _mean_and_std(self) -> tuple[list[float], list[float]]:
        from transformers import ImageProcessingMixin

        try:
            settings, _ = ImageProcessingMixin.get_image_processor_dict(model_source(self.model))
            return settings["image_mean"], settings["image_std"]
        except (OSError, KeyError) as error:
            raise UserError(
                f"{self.model} needs a preprocessor_config.json with image_mean and image_std."
            ) from error


_frames_setting = threading.Lock()  # Encoders share a tower, and each sets its frame count.


@EXTRACTORS.register_module()
@dataclass(kw_only=True)
class XCLIPEncoder(CLIPEncoder):
    """X-CLIP's frame feature for one picture, and its video feature for a clip of several.

    The model takes 8 frames (some checkpoints 16 or 32). Inside the vision tower they meet only in
    an attention that knows no order, and attending to copies changes nothing. So 1, 2 or 4 pictures
    get exactly the features that they would have if repeated to 8, at the cost of 1, 2 or 4.
    """

    model: str = hub_setting(XCLIP)

    parts: ClassVar[tuple[str, ...]] = (*CLIPEncoder.parts, "mit")

    def _clip_features(self, pixels: "torch.Tensor") -> "torch.Tensor":
        frames, trained_frames = pixels.shape[1], load_config(self.model).vision_config.num_frames
        if trained_frames % frames:
            raise UserError(
                f"frames_per_clip is {frames}, but must divide the {trained_frames} frames that "
                f"{self.model} takes."
            )
        with _frames_setting:
            for layer in self._tower.vision_model.encoder.layers:
                layer.num_frames = frames
            features = self._frame_features(pixels)
        if frames == 1:
            return features[:, 0]
        repeated = features.repeat_interleave(trained_frames // frames, dim=1)
        return self._tower.mit(repeated).pooler_output
