"""W-GDINO (STPro, section 3.1)."""

from mmground.models.base import Batch, GroundingModel
from mmground.models.tube.selection import rank_tubelets
from mmground.registry import MODELS
from mmground.structures.rows import Prediction


@MODELS.register_module()
class WGDINO(GroundingModel):
    """Answers with the tubelet whose detections are the most confident on average."""

    def predict(self, batch: Batch) -> list[Prediction]:
        samples = zip(batch["row"], batch["timeline"], batch["tubelets"], strict=True)
        return [
            rank_tubelets(row, timeline, tubelets, [tubelet.confidence() for tubelet in tubelets])
            for row, timeline, tubelets in samples
        ]
