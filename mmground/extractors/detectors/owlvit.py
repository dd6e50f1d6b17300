"""OWL-ViT (Minderer et al., 2022), whose pass over a picture does not depend on the text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mmground.errors import UserError
from mmground.extractors.base import hub_setting, load_pretrained
from mmground.extractors.detectors.base import Detector, Vocabulary
from mmground.extractors.detectors.selection import best_distinct, pixel_boxes
from mmground.extractors.encoders.towers import TEXT_PARTS, load_parts
from mmground.extractors.precision import compute_dtype
from mmground.io.video import Frame
from mmground.registry import EXTRACTORS
from mmground.structures.detections import Detections

_TEXT_BATCH = 256


class Patches(NamedTuple):
    """All that OWL-ViT sees in one frame: a candidate for each of P patches. All are float32.

    Attributes:
        boxes: (P, 4) x1, y1, x2, y2 in pixels, inside the picture.
        embeddings: (P, D) of unit length.
        shifts, scales: (P,). A text's logit is (its cosine with the embedding + shift) * scale.
    """

    boxes: np.ndarray
    embeddings: np.ndarray
    shifts: np.ndarray
    scales: np.ndarray


@EXTRACTORS.register_module()
@dataclass(kw_only=True)
class OwlViT(Detector):
    """An open-vocabulary detector. Its scores are low: a good box may get 0.05.

    Attributes:
        threshold: Boxes that score less are left out.
        nms_iou: Of two boxes that overlap more, the weaker is left out.
        max_boxes: The most boxes of a frame for one vocabulary.
        precision: Of the image tower's matrix products: auto, float32 or bfloat16.
    """

    model: str = hub_setting("google/owlvit-base-patch32")
    threshold: float = 0.02
    nms_iou: float = 0.5
    max_boxes: int = 20
    precision: str = "auto"

    def detect(
        self, frames: Sequence[Frame], vocabularies: Sequence[Vocabulary]
    ) -> list[list[Detections]]:
        seen = self.embed_frames(frames)  # First, as memory peaks while the image side loads.
        self.embed_entries([entry for vocabulary in vocabularies for entry in vocabulary])
        return [[self.match(patches, entries) for patches in seen] for entries in vocabularies]

    def embed_frames(self, frames: Sequence[Frame]) -> list[Patches]:
        """The costly part, which serves any text. It depends on ``model`` and ``precision``."""
        starts = range(0, len(frames), self.batch_size)
        batches = (frames[start : start + self.batch_size] for start in starts)
        return [patches for batch in batches for patches in self._embed_batch(batch)]

    def _embed_batch(self, frames: Sequence[Frame]) -> list[Patches]:
        import torch

        network, head = self._image_side, self._image_side.class_head
        images = [frame.image for frame in frames]
        pixels = self._pixels(images, do_rescale=False, do_normalize=False).to(network.device)
        with torch.inference_mode():
            grid, _ = network.image_embedder(pixels)
            features = grid.flatten(1, 2)
            outputs = (
                network.box_predictor(features, grid),
                torch.nn.functional.normalize(head.dense0(features), dim=-1),
                head.logit_shift(features)[..., 0],
                head.elu(head.logit_scale(features))[..., 0] + 1,
            )
        by_frame = zip(frames, *(output.cpu().numpy() for output in outputs), strict=True)
        return [Patches(pixel_boxes(boxes, frame), *rest) for frame, boxes, *rest in by_frame]

    def _pixels(self, images: Sequence[np.ndarray], **options: bool) -> Any:
        """(B, 3, H, W) at the model's size."""
        return self._processor.image_processor(
            images, return_tensors="pt", input_data_format="channels_last", **options
        )["pixel_values"]

    def embed_entries(self, entries: Sequence[str]) -> np.ndarray:
        """(E, D) unit vectors. Each distinct entry goes through the text tower once.

        The model reads 14 tokens. A longer entry keeps its start, where a sentence has its subject.
        """
        import torch

        known = self._embedded
        new = [entry for entry in dict.fromkeys(entries) if entry not in known]
        for start in range(0, len(new), _TEXT_BATCH):
            batch, network = new[start : start + _TEXT_BATCH], self._text_side
            tokens = self._processor.tokenizer(
                batch,
                padding=True,
                truncation=True,
                max_length=network.config.text_config.max_position_embeddings,
                split_special_tokens=True,
                return_tensors="pt",
            ).to(network.device)
            with torch.inference_mode():
                pooled = network.get_text_features(**tokens).pooler_output
            vectors = torch.nn.functional.normalize(pooled, dim=-1).cpu().numpy()
            known.update(zip(batch, vectors, strict=True))
        return np.array([known[entry] for entry in entries], np.float32)

    def match(self, patches: Patches, vocabulary: Vocabulary) -> Detections:
        """The patches that match the vocabulary, best first, with their embeddings as features."""
        if not vocabulary:
            raise UserError("The vocabulary is empty. List what to look for.")
        cosines = self.embed_entries(vocabulary) @ patches.embeddings.T
        logits = (cosines.max(axis=0) + patches.shifts) * patches.scales
        scores = np.exp(-np.logaddexp(0, -logits))
        kept = np.flatnonzero(scores >= self.threshold)
        kept = kept[best_distinct(patches.boxes[kept], scores[kept], self.nms_iou, self.max_boxes)]
        return Detections(patches.boxes, scores, cosines.argmax(axis=0), patches.embeddings)[kept]

    @cached_property
    def _embedded(self) -> dict[str, np.ndarray]:
        return {}

    @cached_property
    def _processor(self) -> Any:
        from transformers import OwlViTProcessor

        return load_pretrained(OwlViTProcessor, self.model)

    @cached_property
    def _text_side(self) -> Any:
        return load_parts(self.model, TEXT_PARTS, "float32")

    @cached_property
    def _image_side(self) -> Any:
        import torch
        from transformers import OwlViTForObjectDetection

        from mmground.extractors.detectors.fast.vit import accelerate

        dtype = compute_dtype(self.precision)
        network = load_pretrained(OwlViTForObjectDetection, self.model, dtype=torch.float32)
        if network.config.vision_config.hidden_act != "quick_gelu":
            raise UserError(f"{self.model} is not an OWL-ViT with CLIP's image tower.")
        black_and_white = [np.full((8, 8, 3), level, np.uint8) for level in (0, 255)]
        accelerate(network, self._pixels(black_and_white)[..., :1, :1], dtype)
        return network
