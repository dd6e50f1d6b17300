"""BoT-SORT (Aharon et al., 2022) for whole videos searched at any rate."""

from collections.abc import Sequence
from dataclasses import dataclass

import lap
import numpy as np

from mmground.extractors.base import Extractor
from mmground.extractors.trackers.appearance import Appearance
from mmground.extractors.trackers.kalman import BoxFilters
from mmground.registry import EXTRACTORS
from mmground.structures.detections import Detections
from mmground.structures.geometry import box_iou, unit_length

# The dearest match that is made, in nats: of a confident box, and of a doubtful one.
_FIRST_LIMIT = 11.0
_SECOND_LIMIT = 6.0
# How much of a track's look survives each new box.
_MOMENTUM = 0.8
# Walkers, athletes and racing cars need different filters, so each shot is linked with each of
# these, and the likeliest result stands. There, a box left unmatched costs ``_UNMATCHED`` nats.
_AGILITIES = (1.0, 3.0, 9.0)
_UNMATCHED = 16.0
# A part lies mostly inside its whole, is no speck in it, and scores less by this factor.
_HELD_SHARE = 0.5
_LEAST_PART = 0.15
_CLEARLY_STRONGER = 1.3


class _LiveTracks:
    """The tracks that can still be matched, a row each."""

    def __init__(self, feature_width: int, agility: float) -> None:
        self.filters = BoxFilters(agility)
        self.ids = np.empty(0, np.int64)
        self.last_seen = np.empty(0)
        self.looks = np.empty((0, feature_width))

    def add(self, ids: np.ndarray, found: Detections, time: float) -> None:
        self.filters.add(found.boxes)
        self.ids = np.append(self.ids, ids)
        self.last_seen = np.append(self.last_seen, np.full(len(ids), time))
        self.looks = np.vstack([self.looks, unit_length(found.features)])

    def keep(self, kept: np.ndarray) -> None:
        self.filters.keep(kept)
        self.ids, self.last_seen = self.ids[kept], self.last_seen[kept]
        self.looks = self.looks[kept]

    def update(self, rows: np.ndarray, found: Detections, time: float) -> None:
        self.filters.update(rows, found.boxes)
        self.last_seen[rows] = time
        self.looks[rows] += (1 - _MOMENTUM) * (unit_length(found.features) - self.looks[rows])


@EXTRACTORS.register_module()
@dataclass(kw_only=True)
class BoTSORT(Extractor):
    """Links boxes by motion and looks: confident boxes first, then doubtful ones.

    A match costs its negative log-likelihood under the Kalman filter, in place of the paper's
    IoU, which is 0 for a moving object when frames are far apart.

    Attributes:
        high_score: Boxes from this score up are matched first.
        low_score: Boxes from this score up may continue a track that is still unmatched.
        new_track_score: An unmatched box from this score up starts a track.
        max_gap_seconds: A track ends when it has been missed for longer than this.
    """

    revision = 2

    high_score: float = 0.6
    low_score: float = 0.1
    new_track_score: float = 0.7
    max_gap_seconds: float = 1.0

    def link(
        self,
        detections: Sequence[Detections],
        times: np.ndarray,
        motions: np.ndarray | None = None,
        new_shot: np.ndarray | None = None,
    ) -> list[np.ndarray]:
        """For each of S searched frames, a track id for each box: from 0 up, or -1 for none.

        Args:
            times: (S,) seconds.
            motions: (S, 2, 3) the picture's motion from the searched frame before to this one.
            new_shot: (S,) whether there was a cut since the searched frame before.
        """
        if not detections:
            return []
        confident = [part[part.scores >= self.high_score] for part in detections]
        appearance = Appearance.fit(confident)
        cuts = [] if new_shot is None else (np.flatnonzero(new_shot[1:]) + 1).tolist()
        linked: list[np.ndarray] = []
        tracks = 0
        for shot in map(slice, [0, *cuts], [*cuts, None]):
            shot_motions = None if motions is None else motions[shot]
            attempts = (
                self._link_shot(detections[shot], times[shot], shot_motions, appearance, agility)
                for agility in _AGILITIES
            )
            ids, _ = min(attempts, key=lambda attempt: attempt[1])
            confirmed = _confirmed(ids)
            # The extra place at the end keeps -1 as -1.
            renumbered = np.append(np.where(confirmed, tracks + confirmed.cumsum() - 1, -1), -1)
            linked += [renumbered[part] for part in ids]
            tracks += confirmed.sum()
        return linked

    def _link_shot(
        self,
        detections: Sequence[Detections],
        times: np.ndarray,
        motions: np.ndarray | None,
        appearance: Appearance,
        agility: float,
    ) -> tuple[list[np.ndarray], float]:
        """The ids, unconfirmed ones too, and the confident boxes' costs, weighted by score."""
        live = _LiveTracks(max(part.features.shape[1] for part in detections), agility)
        linked, started, total_cost = [], 0, 0.0
        for step, (found, time) in enumerate(zip(detections, times, strict=True)):
            if step:
                # Aged to the frame before, so a track gets one chance however slow the rate.
                live.keep(times[step - 1] - live.last_seen <= self.max_gap_seconds)
                live.filters.predict(time - times[step - 1])
                if motions is not None:
                    live.filters.move_with_camera(motions[step])
            ids = np.full(len(found), -1, np.int64)
            linked.append(ids)
            if not len(found):
                continue
            costs = live.filters.surprise(found.boxes)
            costs -= appearance.evidence(live.looks, found.features)
            rows = self._associate(costs, found.scores)
            _hand_to_wholes(rows, found)
            matched = rows >= 0
            box_costs = np.full(len(found), _UNMATCHED)
            box_costs[matched] = costs[rows[matched], matched]
            total_cost += (box_costs * found.scores)[found.scores >= self.high_score].sum()
            ids[matched] = live.ids[rows[matched]]
            live.update(rows[matched], found[matched], time)
            new = np.flatnonzero(~matched & (found.scores >= self.new_track_score))
            if len(new):
                ids[new] = started + np.arange(len(new))
                live.add(ids[new], found[new], time)
                started += len(new)
        return linked, total_cost

    def _associate(self, costs: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """For each box, its track's row in the (tracks, boxes) ``costs``, or -1."""
        rows = np.full(len(scores), -1)
        free = np.ones(len(costs), bool)
        high = scores >= self.high_score
        low = ~high & (scores >= self.low_score)
        for stage, limit in ((high, _FIRST_LIMIT), (low, _SECOND_LIMIT)):
            tracks, boxes = np.flatnonzero(free), np.flatnonzero(stage)
            if len(tracks) and len(boxes):
                *_, chosen = lap.lapjv(costs[tracks][:, boxes], extend_cost=True, cost_limit=limit)
                rows[boxes] = np.where(chosen >= 0, tracks[chosen], -1)
                free[rows[rows >= 0]] = False
        return rows


def _hand_to_wholes(rows: np.ndarray, found: Detections) -> None:
    """Move a track from its box to an unmatched, clearly stronger box that holds that one.

    Detectors also box parts of an object. When the object grows or turns, a part may be nearest
    to the prediction, and the object would go on under a new id.
    """
    for whole in np.flatnonzero(rows < 0):
        weaker = (rows >= 0) & (found.scores * _CLEARLY_STRONGER < found.scores[whole])
        if weaker.any():
            box = found.boxes[whole]
            inside = found.boxes.clip(np.tile(box[:2], 2), np.tile(box[2:], 2))
            held = weaker & (box_iou(found.boxes, inside) > _HELD_SHARE)
            overlaps = held * box_iou(found.boxes, box)
            part = overlaps.argmax()
            if overlaps[part] > _LEAST_PART:
                rows[whole], rows[part] = rows[part], -1


def _confirmed(linked: Sequence[np.ndarray]) -> np.ndarray:
    """For each track of a shot, whether it was seen twice. If none was, all stand, as the shot
    may be too short, or its boxes too far apart in time, for any to be."""
    ids = np.concatenate(linked)
    hits = np.bincount(ids[ids >= 0])
    return hits >= min(2, hits.max(initial=0))
