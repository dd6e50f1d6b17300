"""From scored tubelets to an answer."""

from collections.abc import Sequence

import numpy as np

from mmground.structures.detections import Detections
from mmground.structures.rows import Prediction, Row
from mmground.structures.timeline import Timeline
from mmground.structures.tubelets import Tubelet


def rank_tubelets(
    row: Row, timeline: Timeline, tubelets: Sequence[Tubelet], scores: Sequence[float]
) -> Prediction:
    """The best tubelet as the tube, and the span of every tubelet as a window, best first."""
    order = np.argsort(np.negative(scores), kind="stable")
    windows = [
        (*timeline.span(tubelets[index].start_frame, tubelets[index].end_frame), scores[index])
        for index in order
    ]
    tube = tubelets[order[0]].to_tube() if tubelets else None
    return Prediction(row.qid, np.array(windows).reshape(-1, 3), tube=tube, seeks_tube=True)


def best_box_of_each_frame(tubelets: Sequence[Tubelet], box_scores: np.ndarray) -> Tubelet:
    """Join each frame's best box, whichever tubelet it is from, into one tubelet.

    ``box_scores`` has a score for each seen box of each tubelet in turn; they become its scores.
    """
    frames = np.concatenate([tubelet.frames[tubelet.seen()] for tubelet in tubelets])
    boxes = Detections.concatenate([tubelet.detections[tubelet.seen()] for tubelet in tubelets])
    boxes.scores[:] = box_scores
    best_first = np.argsort(-box_scores, kind="stable")
    frames, first = np.unique(frames[best_first], return_index=True)
    start = min(tubelet.start_frame for tubelet in tubelets)
    end = max(tubelet.end_frame for tubelet in tubelets)
    return Tubelet(frames, boxes[best_first[first]], start, end)
