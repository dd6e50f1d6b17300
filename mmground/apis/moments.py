"""From a model's predictions to ranked moments, each with its own tube."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from mmground.datasets import Sample, collate
from mmground.models.base import GroundingModel
from mmground.structures.rows import Prediction, Tube
from mmground.structures.tubelets import Tubelet

#: The most moments that come with a tube.
MAX_TUBES = 5


@torch.inference_mode()
def predict(model: GroundingModel, samples: Sequence[Sample]) -> list[Prediction]:
    return model.test_step(collate(samples))


def split_moments(model: GroundingModel, sample: Sample, whole: Prediction) -> list[Prediction]:
    """A prediction for each window of ``whole``, the model's answer to ``sample``.

    A model gives only its best tube, so each later one is its answer once the better are gone.
    """
    moments = [replace(whole, windows=window[None]) for window in whole.windows]
    if whole.tube is None:
        return moments
    tubelets, tube = sample["tubelets"], whole.tube
    for rank in range(1, min(len(moments), MAX_TUBES)):
        tubelets = [tubelet for tubelet in tubelets if not _holds(tubelet, tube)]
        following = predict(model, [sample | {"tubelets": tubelets}])[0].tube
        if following is None:
            return moments[:rank]
        tube = following
        moments[rank] = replace(moments[rank], tube=tube)
    return moments[:MAX_TUBES]


def _holds(tubelet: Tubelet, tube: Tube) -> bool:
    part = tubelet.cut(tube.start_frame, tube.end_frame)
    return part is not None and np.array_equal(part.to_tube().boxes, tube.boxes)
