"""Grounding DINO through transformers."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from mmground.extractors.base import hub_setting, load_pretrained
from mmground.extractors.detectors.grounding_dino import GroundingDINO
from mmground.registry import EXTRACTORS

if TYPE_CHECKING:
    from torch import Tensor


@EXTRACTORS.register_module()
@dataclass(kw_only=True)
class HFGroundingDINO(GroundingDINO):
    """Needs no file: its weights download by name."""

    model: str = hub_setting("IDEA-Research/grounding-dino-tiny")

    @cached_property
    def _network(self) -> Any:
        import torch
        from transformers import AutoModelForZeroShotObjectDetection

        return load_pretrained(AutoModelForZeroShotObjectDetection, self.model, dtype=torch.float32)

    @cached_property
    def _tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        return load_pretrained(AutoTokenizer, self.model)

    @property
    def _query_count(self) -> int:
        return self._network.config.num_queries

    # transformers takes no precomputed features. So each tower runs when the network first calls
    # it for a prompt or a batch, and leaves its output in the list made here.

    def _encode_text(self, token_ids: tuple[int, ...]) -> tuple[tuple[int, ...], list[Any]]:
        return token_ids, []

    def _encode_images(self, pixels: "Tensor") -> tuple["Tensor", list[Any]]:
        return pixels, []

    def _decode(self, images: Any, text: Any) -> "tuple[Tensor, Tensor, Tensor]":
        import torch

        (pixels, seen), (token_ids, read) = images, text
        picture_tower, text_tower = self._network.model.backbone, self._network.model.text_backbone

        def see(*inputs: Any) -> tuple[Any, list[Any]]:
            if not seen:
                seen.extend(type(picture_tower).forward(picture_tower, *inputs))
            return seen[0], list(seen[1])  # The network appends to the second.

        def read_once(*inputs: Any, **options: Any) -> Any:
            if not read:
                one_row = (values[:1] for values in inputs)
                read.append(type(text_tower).forward(text_tower, *one_row, **options))
            hidden = read[0].last_hidden_state.expand(len(pixels), -1, -1)
            return type(read[0])(last_hidden_state=hidden)

        picture_tower.forward, text_tower.forward = see, read_once
        input_ids = torch.tensor([token_ids] * len(pixels), device=pixels.device)
        output = self._network(pixel_values=pixels, input_ids=input_ids)
        return output.pred_boxes, output.logits, output.intermediate_hidden_states[:, -1]
