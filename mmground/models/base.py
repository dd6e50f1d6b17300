"""The interface between a model and the Runner."""

from typing import Any

import torch
from mmengine.model import BaseDataPreprocessor, BaseModel

from mmground.structures.rows import Prediction

#: Collated samples. An array of varying length is padded, with ``<name>_mask`` True where real.
Batch = dict[str, Any]


class MoveToDevice(BaseDataPreprocessor):
    """Moves a batch's tensors to the model's device and leaves its plain data alone."""

    def forward(self, data: Batch, training: bool = False) -> Batch:
        return {
            name: value.to(self.device, non_blocking=True) if torch.is_tensor(value) else value
            for name, value in data.items()
        }


class GroundingModel(BaseModel):
    """A model that answers rows. Subclasses write ``loss``, ``predict`` and ``feature_widths``."""

    def __init__(self) -> None:
        super().__init__(data_preprocessor=MoveToDevice())

    @property
    def needs_checkpoint(self) -> bool:
        return any(True for _ in self.parameters())

    def feature_widths(self) -> dict[str, int]:
        """The width that the model expects of each feature, by its name in the batch."""
        return {}

    def loss(self, batch: Batch) -> dict[str, torch.Tensor]:
        """Scalars to log. Those with "loss" in their name are summed and minimised."""
        raise NotImplementedError

    def predict(self, batch: Batch) -> list[Prediction]:
        raise NotImplementedError

    def forward(self, mode: str = "predict", **batch: Any) -> Any:
        return self.loss(batch) if mode == "loss" else self.predict(batch)
