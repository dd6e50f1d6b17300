"""From a sentence and a video's index to candidate tubelets, with the evidence for each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mmground.extractors.base import Extractor
from mmground.extractors.search.index import BoxIndex, Footage, Look
from mmground.extractors.search.joining import centres_and_sizes, join_broken
from mmground.extractors.search.movement import agreement, side_agreement, velocities
from mmground.extractors.search.nouns import mentions, sought_nouns
from mmground.extractors.trackers import BoTSORT
from mmground.io.cache import Arrays
from mmground.registry import EXTRACTORS
from mmground.structures.detections import Detections
from mmground.structures.geometry import box_iou
from mmground.structures.rows import Span
from mmground.structures.sentence import Parse
from mmground.structures.timeline import Timeline
from mmground.structures.tubelets import Tubelet, group_tracks

# A crop that overlaps a box this much shows the same thing.
_SAME_THING_IOU = 0.6


@dataclass(frozen=True, eq=False)
class Candidate(Tubelet):
    """A tubelet with ``cues``: by name, a value for each detection. More is a better fit."""

    cues: dict[str, np.ndarray]


class Question(NamedTuple):
    """A sentence on a video.

    Attributes:
        detail: (D,) the sentence's unit vector less its noun's. Blurred crops are close to any
            text, and this difference cancels that.
        scenes, scene_times: (T,) the sentence's cosine with whole frames, and their times.
    """

    parse: Parse
    detail: np.ndarray
    scenes: np.ndarray
    scene_times: np.ndarray


@EXTRACTORS.register_module()
@dataclass(kw_only=True)
class TubeSearch(Extractor):
    """Tracks everything that the subject's noun names, and measures each against the sentence.

    Attributes:
        tracker: Its scores are shares of the best score in the shot.
        whole_seconds: Up to this length, all of a video or segment is searched.
        best_chunks: Of a longer one, only this many chunks are: those whose frames fit best.
        max_gap_seconds: The longest break in a track that is joined.
    """

    index: BoxIndex
    tracker: BoTSORT
    whole_seconds: float = 120
    best_chunks: int = 9
    max_gap_seconds: float = 3

    def candidates(
        self, video: Path, timeline: Timeline, span: Span, question: Question
    ) -> list[Candidate]:
        chunks = self.chunks_to_search(timeline, span, question)
        found = [
            candidate
            for footage in self.index.footage(video, timeline, chunks, sought_nouns(question.parse))
            for shot in pairwise(footage.shot_edges.tolist())
            for candidate in self._in_shot(footage, shot, timeline, question)
        ]
        return _with_unknowns_filled(found)

    def chunks_to_search(self, timeline: Timeline, span: Span, question: Question) -> list[int]:
        start, stop = timeline.frames(span)
        chunks = np.unique(self.index.chunks_of(timeline.edges[start:stop])).tolist()
        if span[1] - span[0] <= self.whole_seconds:
            return chunks
        wanted = np.isin(of_scene := self.index.chunks_of(question.scene_times), chunks)
        peaks = of_scene[wanted][np.argsort(-question.scenes[wanted], kind="stable")].tolist()
        # A moment may run over its chunk's edge, so each peak brings its neighbours.
        ranked = dict.fromkeys(peak + step for peak in peaks for step in (0, -1, 1))
        return sorted(list(filter(set(chunks).__contains__, ranked))[: self.best_chunks])

    def _in_shot(
        self, footage: Footage, shot: tuple[int, int], timeline: Timeline, question: Question
    ) -> Iterator[Candidate]:
        looks = {look.frame: look for look in footage.looks if shot[0] <= look.frame < shot[1]}
        if not looks:
            return
        frames, times = np.array(list(looks)), timeline.edges
        motions = np.array([look.motion for look in looks.values()], np.float64)
        found, box_cues = self._detect(list(looks.values()), question.parse)
        # Labelled with their numbers, boxes can find their cues again once they are in tubelets.
        numbered = replace(Detections.concatenate(found), labels=np.arange(sum(map(len, found))))
        tubelets = group_tracks(
            numbered,
            np.repeat(frames, list(map(len, found))),
            np.concatenate(self.tracker.link(_relative_to_best(found), times[frames], motions)),
            np.array(shot),
            frame_step=int(np.diff([shot[0] - 1, *frames, shot[1]]).max()),
        )
        steps = (np.vstack([motion, (0, 0, 1)]) for motion in motions)
        cameras = np.array(list(accumulate(steps, lambda so_far, step: step @ so_far)))
        scenes = slice(*np.searchsorted(question.scene_times, timeline.span(*shot)))
        for tubelet in join_broken(tubelets, times, self.max_gap_seconds):
            boxes, seen = tubelet.detections.boxes, times[tubelet.frames]
            own_cameras = cameras[np.searchsorted(frames, tubelet.frames)]
            velocity = velocities(boxes, seen, own_cameras, footage.size)
            cues = {name: cue[tubelet.detections.labels] for name, cue in box_cues.items()} | {
                "crop": _crop_cosines(tubelet, looks, question.detail),
                "scene": _filled_in(seen, question.scene_times[scenes], question.scenes[scenes]),
                "movement": agreement(question.parse.actions, velocity),
                "side": side_agreement(question.parse, boxes, footage.size[0]),
                "size": np.log(centres_and_sizes(boxes)[1] / np.sqrt(np.prod(footage.size))),
            }
            yield Candidate(**vars(tubelet), cues=cues)

    def _detect(self, looks: list[Look], parse: Parse) -> tuple[list[Detections], Arrays]:
        """Each frame's boxes, and the detector's cues for all of them in turn."""
        finder, nouns, others = self.index.finder, sought_nouns(parse), mentions(parse)
        found = [finder.find(look.sight, nouns) for look in looks]
        every = Detections.concatenate(found)
        phrase = finder.preference(every.features, parse.subject, nouns)
        company = (
            finder.company(look.sight, part.boxes, others)
            for look, part in zip(looks, found, strict=True)
        )
        return found, {
            "noun": np.log(every.scores),
            "phrase": phrase * bool(parse.head),  # "Who" describes nobody.
            "company": np.concatenate(list(company)),
        }


def _relative_to_best(found: list[Detections]) -> list[Detections]:
    """A detector is far less sure of some nouns than of others, even when it is right."""
    best = max(part.scores.max(initial=1e-6) for part in found)
    return [replace(part, scores=part.scores / best) for part in found]


def _crop_cosines(tubelet: Tubelet, looks: dict[int, Look], text: np.ndarray) -> np.ndarray:
    """For each detection, from the nearest crops of the tubelet; NaN if there is none."""
    frames, cosines = [], []
    for frame, box in zip(tubelet.frames.tolist(), tubelet.detections.boxes, strict=True):
        look = looks[frame]
        if len(look.crop_boxes) and (iou := box_iou(look.crop_boxes, box)).max() > _SAME_THING_IOU:
            frames.append(frame)
            cosines.append(look.crop_features[iou.argmax()] @ text)
    return _filled_in(tubelet.frames, np.array(frames), np.array(cosines))


def _filled_in(wanted: np.ndarray, known: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.interp(wanted, known, values) if len(known) else np.full(len(wanted), np.nan)


def _with_unknowns_filled(candidates: list[Candidate]) -> list[Candidate]:
    """A cue that could not be measured for a candidate takes the others' median."""
    usual = {}
    for name in candidates[0].cues if candidates else ():
        means = np.array([candidate.cues[name].mean() for candidate in candidates])
        usual[name] = np.median(means[~np.isnan(means)]) if not np.isnan(means).all() else 0.0
    return [
        replace(
            one, cues={name: np.nan_to_num(cue, nan=usual[name]) for name, cue in one.cues.items()}
        )
        for one in candidates
    ]
