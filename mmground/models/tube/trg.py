"""Tubelet Referral Grounding (STPro, section 3.2)."""

import numpy as np
from torch import Tensor

from mmground.errors import UserError
from mmground.models.base import Batch, GroundingModel
from mmground.models.tube.selection import best_box_of_each_frame, rank_tubelets
from mmground.registry import MODELS
from mmground.structures.detections import Detections
from mmground.structures.rows import Prediction
from mmground.structures.tubelets import Tubelet, within


@MODELS.register_module()
class TRG(GroundingModel):
    """TRM finds the interval, and SRM picks the tubelet inside it.

    Without ``srm`` it answers with the interval alone; without ``trm``, with whole tubelets.

    Args:
        select: "tubelet", or "frame" to take the best box of each frame (the paper's table 5).

    Attributes:
        phase: The module that ``loss`` trains; the staged loop sets it.
    """

    def __init__(
        self, trm: dict | None = None, srm: dict | None = None, select: str = "tubelet"
    ) -> None:
        super().__init__()
        if select not in ("tubelet", "frame") or not (trm or srm):
            raise UserError("TRG needs a trm or an srm, and select='tubelet' or 'frame'.")
        self.trm = MODELS.build(trm) if trm else None
        self.srm = MODELS.build(srm) if srm else None
        self.select = select
        self.phase = "trm" if trm else "srm"

    def feature_widths(self) -> dict[str, int]:
        return (self.trm.widths if self.trm else {}) | (self.srm.widths if self.srm else {})

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        return getattr(self, self.phase).loss(batch)

    def predict(self, batch: Batch) -> list[Prediction]:
        windows: list = self.trm.locate(batch).tolist() if self.trm else [None] * len(batch["row"])
        if not self.srm:
            pairs = zip(batch["row"], windows, strict=True)
            return [Prediction(row.qid, np.array([[*window, 1.0]])) for row, window in pairs]
        predictions = []
        queries = self.srm.embed_queries(batch)
        for row, timeline, tubelets, window, query in zip(
            batch["row"], batch["timeline"], batch["tubelets"], windows, queries, strict=True
        ):
            candidates = within(tubelets, timeline.frames(window)) if window else tubelets
            predictions.append(rank_tubelets(row, timeline, *self._score(candidates, query)))
        return predictions

    def _score(self, tubelets: list[Tubelet], query: Tensor) -> tuple[list[Tubelet], list[float]]:
        assert self.srm
        if not tubelets:
            return [], []
        if self.select == "tubelet":
            return tubelets, self.srm.score(tubelets, query[None])[:, 0].tolist()
        boxes = Detections.concatenate([t.detections[t.seen()] for t in tubelets])
        cosines = (self.srm.embed_boxes(boxes.features) @ query).numpy(force=True)
        box_scores = cosines + self.srm.bonus(boxes.scores)
        joined = best_box_of_each_frame(tubelets, box_scores)
        return [joined], [joined.confidence()]
