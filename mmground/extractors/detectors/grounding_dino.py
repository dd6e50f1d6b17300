"""Grounding DINO (Liu et al., 2023): what its two implementations share."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from PIL import Image

from mmground.errors import UserError
from mmground.extractors.detectors.base import Detector, Vocabulary
from mmground.extractors.detectors.prompts import Prompt, make_prompts
from mmground.extractors.detectors.selection import best_distinct, pixel_boxes
from mmground.extractors.encoders.pixels import standardise
from mmground.io.video import Frame
from mmground.structures.detections import Detections

if TYPE_CHECKING:
    from torch import Tensor

_MEAN, _STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_STRIDES = (8, 16, 32, 64)
# Boxes from two prompts of one vocabulary that overlap more than this are one object.
_SAME_OBJECT_IOU = 0.7


class Queries(NamedTuple):
    """The last decoder layer's Q queries for one frame and a prompt of T tokens.

    Attributes:
        boxes: (Q, 4) centre x, centre y, width, height from 0 to 1.
        token_scores: (Q, T) from 0 to 1.
        features: (Q, 256).
    """

    boxes: np.ndarray
    token_scores: np.ndarray
    features: np.ndarray


@dataclass(kw_only=True)
class GroundingDINO(Detector):
    """Prompts, pictures and thresholds. A subclass supplies the network.

    Attributes:
        box_threshold: A box's score is that of its best token. Boxes that score less are left out.
        phrase_threshold: A box has no soft label if no entry has a token that scores this much.
        image_size: The short and the long side that frames are scaled to fit.
        max_boxes: The most boxes of a frame for one vocabulary.
    """

    box_threshold: float = 0.4
    phrase_threshold: float = 0.4
    image_size: Sequence[int] = (800, 1333)
    max_boxes: int = 100

    def detect(
        self, frames: Sequence[Frame], vocabularies: Sequence[Vocabulary]
    ) -> list[list[Detections]]:
        import torch
        from mmengine.device import get_device

        prompts = [make_prompts(vocabulary, self._tokenizer) for vocabulary in vocabularies]
        if not all(prompts):
            raise UserError(f"There is no word to look for in {vocabularies[prompts.index([])]}.")
        like = torch.empty(0, device=get_device())
        # A CPU gains nothing from a batch, and its memory would grow with one.
        batched = not like.is_cpu
        groups = groupby(frames, lambda frame: (frame.width, frame.height) if batched else frame)
        found: list[list[Detections]] = [[] for _ in vocabularies]
        with torch.inference_mode():
            for _, group in groups:
                batch = list(group)
                pictures = np.stack([self._picture(frame) for frame in batch])
                pixels = standardise(pictures, _MEAN, _STD, like)
                seen = self._encode_images(pixels.permute(0, 3, 1, 2))
                for results, own_prompts in zip(found, prompts, strict=True):
                    by_prompt = [self._answer(seen, batch, prompt) for prompt in own_prompts]
                    results += map(self._best, zip(*by_prompt, strict=True))
        return found

    def select(self, queries: Queries, prompt: Prompt, frame: Frame) -> Detections:
        """The queries that pass the box threshold, with their soft labels."""
        kept = queries.token_scores.max(axis=1) >= self.box_threshold
        boxes, token_scores, features = (values[kept] for values in queries)
        by_entry = np.stack([token_scores[:, span].max(axis=1) for span in prompt.spans.values()])
        labels = np.array(list(prompt.spans), np.int64)[by_entry.argmax(axis=0)]
        labels[by_entry.max(axis=0) < self.phrase_threshold] = -1
        return Detections(pixel_boxes(boxes, frame), token_scores.max(axis=1), labels, features)

    def _answer(self, seen: Any, frames: Sequence[Frame], prompt: Prompt) -> list[Detections]:
        boxes, logits, features = self._decode(seen, self._remembered_text(prompt.token_ids))
        outputs = (boxes, logits[..., : len(prompt.token_ids)].sigmoid(), features)
        by_frame = zip(frames, *(output.cpu().numpy() for output in outputs), strict=True)
        return [self.select(Queries(*queries), prompt, frame) for frame, *queries in by_frame]

    def _best(self, by_prompt: Sequence[Detections]) -> Detections:
        found = Detections.concatenate(by_prompt)
        max_iou = _SAME_OBJECT_IOU if len(by_prompt) > 1 else 1
        return found[best_distinct(found.boxes, found.scores, max_iou, self.max_boxes)]

    def _picture(self, frame: Frame) -> np.ndarray:
        """(H, W, 3) uint8, resized as the published models' test pipeline does."""
        sides = (frame.width, frame.height)
        scale = min(min(self.image_size) / min(sides), max(self.image_size) / max(sides))
        width, height = (int(side * scale) for side in sides)
        tokens = sum(math.ceil(width / step) * math.ceil(height / step) for step in _STRIDES)
        if tokens < self._query_count:
            raise UserError(
                f"image_size {tuple(self.image_size)} scales a frame to {width}x{height}, which is "
                f"too small for Grounding DINO's {self._query_count} queries. Raise image_size."
            )
        resized = Image.fromarray(frame.image).resize((width, height), Image.Resampling.BILINEAR)
        return np.asarray(resized)

    @cached_property
    def _remembered_text(self) -> Callable[[tuple[int, ...]], Any]:
        return lru_cache(maxsize=1024)(self._encode_text)

    @property
    def _tokenizer(self) -> Any:
        raise NotImplementedError

    @property
    def _query_count(self) -> int:
        raise NotImplementedError

    def _encode_text(self, token_ids: tuple[int, ...]) -> Any:
        """The work on a prompt that does not depend on the picture."""
        raise NotImplementedError

    def _encode_images(self, pixels: "Tensor") -> Any:
        """The work on (B, 3, H, W) pictures that does not depend on the text."""
        raise NotImplementedError

    def _decode(self, images: Any, text: Any) -> "tuple[Tensor, Tensor, Tensor]":
        """Boxes (B, Q, 4), token logits (B, Q, T or more) and features (B, Q, 256)."""
        raise NotImplementedError
