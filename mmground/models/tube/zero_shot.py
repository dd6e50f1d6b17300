"""Grounding with no training: STPro's steps, with frozen models' scores for its learned ones."""

from collections.abc import Mapping
from typing import cast

import numpy as np

from mmground.extractors.search import Candidate
from mmground.models.base import Batch, GroundingModel
from mmground.models.tube.selection import rank_tubelets
from mmground.registry import MODELS
from mmground.structures.rows import Prediction, Row
from mmground.structures.sentence import Parse
from mmground.structures.timeline import Timeline

#: A candidate shorter than this many seconds loses in proportion; longer ones are all alike.
_FULL_SECONDS = 3.0
#: Neither an action, nor what is cut off around it, is shorter than this many seconds.
_LEAST_SECONDS = 1.0


@MODELS.register_module()
class ZeroShot(GroundingModel):
    """Cuts each candidate to its action, and ranks them by the weighted sum of their cues.

    The best one's score is the detector's confidence in it. The others' is that, times their odds
    against it.

    Args:
        weights: For each cue, the log odds that one unit of it is worth.
        action_weights: The same, for telling when a candidate acts.
        min_contrast: A candidate is cut if the action's log odds are this much higher in a part.
        min_score: Candidates whose noun the detector is less sure of are left out.
    """

    def __init__(
        self,
        weights: Mapping[str, float],
        action_weights: Mapping[str, float],
        min_contrast: float = 2.0,
        min_score: float = 0.05,
        max_windows: int = 10,
    ) -> None:
        super().__init__()
        self.weights, self.action_weights = dict(weights), dict(action_weights)
        self.min_contrast, self.min_score, self.max_windows = min_contrast, min_score, max_windows

    def predict(self, batch: Batch) -> list[Prediction]:
        samples = batch["row"], batch["parse"], batch["timeline"], batch["tubelets"]
        return list(map(self._answer, *samples))

    def _answer(
        self, row: Row, parse: Parse, timeline: Timeline, candidates: list[Candidate]
    ) -> Prediction:
        if parse.actions:
            candidates = [self._cut_to_action(one, timeline) for one in candidates]
        rated = [
            (self._odds(one, timeline), one)
            for one in candidates
            if one.confidence() >= self.min_score
        ]
        rated = sorted(rated, key=lambda pair: -pair[0])[: self.max_windows]
        scores = [_confidence(rated[0][1]) * np.exp(odds - rated[0][0]) for odds, _ in rated]
        return rank_tubelets(row, timeline, [one for _, one in rated], scores)

    def _odds(self, candidate: Candidate, timeline: Timeline) -> float:
        start, end = timeline.span(candidate.start_frame, candidate.end_frame)
        brevity = np.log(min((end - start) / _FULL_SECONDS, 1))
        return float(_evidence(candidate, self.weights).mean() + brevity)

    def _cut_to_action(self, candidate: Candidate, timeline: Timeline) -> Candidate:
        frames = candidate.frames[candidate.seen()]
        # Each detection stands for the frames up to halfway to its neighbours.
        halfway = (frames[:-1] + frames[1:] + 1) // 2
        edges = np.array([candidate.start_frame, *halfway, candidate.end_frame])
        evidence = _evidence(candidate, self.action_weights)
        first, stop = strongest_run(evidence)
        start, end = timeline.span(edges[first], edges[stop])
        whole = np.ptp(timeline.edges[edges])
        if min(end - start, whole - (end - start)) < _LEAST_SECONDS:
            return candidate
        contrast = evidence[first:stop].mean() - np.delete(evidence, np.s_[first:stop]).mean()
        if contrast < self.min_contrast:
            return candidate
        return cast(Candidate, candidate.cut(int(edges[first]), int(edges[stop])))


def _evidence(candidate: Candidate, weights: Mapping[str, float]) -> np.ndarray:
    """The log odds of each detection in the candidate's frames."""
    weighted = [weights.get(name, 0) * cue for name, cue in candidate.cues.items()]
    return np.sum(weighted, axis=0)[candidate.seen()]


def strongest_run(values: np.ndarray) -> tuple[int, int]:
    """The half-open run that stands most above the middle of the values' range.

    >>> strongest_run(np.array([0.0, 1, 9, 8, 2, 9, 0, 0]))
    (2, 6)
    """
    sums = np.concatenate([[0], np.cumsum(values - (values.min() + values.max()) / 2)])
    stop = int((sums[1:] - np.minimum.accumulate(sums)[:-1]).argmax()) + 1
    return int(sums[:stop].argmin()), stop


def _confidence(candidate: Candidate) -> float:
    """The geometric mean of the detector's scores for the noun and, if lower, for the subject."""
    doubt = np.minimum(candidate.cues["phrase"], 0) / 2
    return float(np.exp(candidate.cues["noun"] + doubt)[candidate.seen()].mean())
