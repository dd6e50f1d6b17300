"""The mmengine metric over our scoring functions."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from mmengine.dist import all_gather_object, broadcast_object_list, is_main_process
from mmengine.evaluator import BaseMetric
from mmengine.logging import print_log

from mmground.errors import UserError
from mmground.evaluation import score_predictions
from mmground.io.annotations import Annotations
from mmground.io.predictions import write_predictions
from mmground.registry import METRICS
from mmground.structures.rows import Prediction


@METRICS.register_module()
class GroundingMetric(BaseMetric):
    """Scores as ``mmground score`` does, so a row that got no prediction is a miss.

    Args:
        out: Where to write the predictions.
    """

    default_prefix = ""

    def __init__(self, annotations: Annotations, out: Path | None = None) -> None:
        super().__init__()
        self.annotations = annotations
        self.out = out

    def process(self, data_batch: Any, data_samples: Sequence[Prediction]) -> None:
        self.results.extend(data_samples)

    def compute_metrics(self, results: list[Prediction]) -> dict[str, float]:
        rows = self.annotations.rows
        place = {row.qid: index for index, row in enumerate(rows)}
        results.sort(key=lambda prediction: place[prediction.qid])
        if self.out:
            write_predictions(self.out, results, rows)
        try:
            return score_predictions(self.annotations, results)
        except UserError as no_labels:
            print_log(f"No scores: {no_labels}", logger="current")
            return {}

    def evaluate(self, size: int) -> dict[str, float]:
        # mmengine's gathering expects ranks padded to equal sizes, which ours are not.
        results = list(chain.from_iterable(all_gather_object(self.results)))
        self.results.clear()
        scores = [self.compute_metrics(results) if is_main_process() else {}]
        broadcast_object_list(scores)
        return scores[0]
