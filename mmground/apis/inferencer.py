"""The one inferencer, behind ``mmground ground``, the web page and users' programs."""

import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from mmengine.device import get_device

from mmground.apis import sliding
from mmground.apis.moments import predict, split_moments
from mmground.apis.questions import Video, typed_rows
from mmground.apis.runs import check_widths
from mmground.apis.sources import Sources
from mmground.datasets import GroundingDataset, Sample
from mmground.engine.checkpoint import read_checkpoint
from mmground.engine.config import build_model, load_config, pipeline_steps
from mmground.errors import UserError, VideoError
from mmground.extractors.front_end import FrontEnd
from mmground.extractors.video_cache import CachedVideo
from mmground.extractors.watching import Watcher, reading_step, watched_by
from mmground.io.predictions import prediction_to_json
from mmground.io.reports import report
from mmground.models.moment.base import MomentRetriever
from mmground.structures.rows import Prediction, Row

DEFAULT_CONFIG = "mmground::zero_shot/cpu.py"
_BATCH_SIZE = 32


class Answer(NamedTuple):
    """``prediction`` has every window and the best tube; ``moments`` has one for each window."""

    row: Row
    prediction: Prediction
    moments: list[Prediction]

    def to_json(self) -> dict[str, Any]:
        return prediction_to_json(self.prediction, self.row)


class Grounder:
    """Finds what sentences describe in videos. Models load once, on first use.

    Args:
        config: A config file. By default the checkpoint's own or, with no checkpoint, the
            training-free preset for a CPU.
        cfg_options: Changes to the config, by dotted key. ``data_root`` is where the checkpoint's
            stored features or word vectors are now.
    """

    def __init__(
        self,
        config: str | Path | None = None,
        checkpoint: str | Path | None = None,
        cfg_options: Mapping[str, Any] | None = None,
    ) -> None:
        stored = read_checkpoint(checkpoint) if checkpoint else None
        if stored and not config:
            self.config = stored.config.copy()
            self.config.merge_from_dict(dict(cfg_options or {}))
            self.config.data_root = str(Path(self.config.data_root).expanduser().absolute())
        else:
            self.config = load_config(config or DEFAULT_CONFIG, options=cfg_options)
        self.model = build_model(self.config)
        if stored:
            stored.load_into(self.model)
        elif any(True for _ in self.model.parameters()):
            raise UserError(f"The model of {config} is a trained one. Give its --checkpoint.")
        self.model.eval().to(get_device())
        meta = stored.content["meta"] if stored else {}
        self._longest = meta.get("longest_duration") or sliding.USUAL_LONGEST
        self._sources = Sources(self.config, stored)
        self._lock = threading.Lock()

    def __call__(
        self,
        video: Video | Sequence[Video],
        sentence: str | Sequence[str],
        progress: Watcher | None = None,
    ) -> Any:
        """The prediction row, as JSON data. Lists give a list: for each video, each sentence."""
        rows = [answer.to_json() for answer in self.answer(video, sentence, progress)]
        one = isinstance(video, str | os.PathLike) and isinstance(sentence, str)
        return rows[0] if one else rows

    def ground(
        self, video: Video, sentences: str | Sequence[str], progress: Watcher | None = None
    ) -> list[list[Prediction]]:
        """For each sentence its moments, best first, each with one window and its own tube."""
        return [answer.moments for answer in self.answer(video, sentences, progress)]

    def answer(
        self,
        videos: Video | Sequence[Video],
        sentences: str | Sequence[str],
        progress: Watcher | None = None,
    ) -> list[Answer]:
        """For each video, each sentence. Every one is checked before the long work starts.

        Args:
            progress: Called with the share done of the present step, and what that step is.
        """
        typed = typed_rows(videos, sentences)
        rows = [replace(row, vid=str(Path(row.vid).expanduser().absolute())) for row in typed]
        with self._lock, watched_by(progress):
            front_end = self._sources.front_end(stored=frozenset())
            dataset = self._prepared(rows, Path.cwd(), front_end)
            if dataset.left_out:
                raise VideoError("\n".join(dict.fromkeys(dataset.left_out.values())))
            answers = [
                Answer(row, found, split_moments(self.model, sample, found))
                for row, (sample, found) in zip(typed, self._predict(dataset), strict=True)
            ]
        if progress:
            progress(1.0, "Done")
        return answers

    def predict_rows(self, rows: list[Row], folder: Path) -> list[Prediction]:
        """Answer the rows of an annotation file in ``folder``.

        A row whose video cannot be used is named on standard error, and gets an empty prediction.
        """
        found: dict[Row, Prediction] = {}
        left_out: dict[Row, str] = {}
        with self._lock:
            groups = self._sources.group(rows, folder)
            front_ends = [self._sources.front_end(stored) for stored in groups]
            for group, front_end in zip(groups.values(), front_ends, strict=True):
                dataset = self._prepared(group, folder, front_end)
                left_out |= dataset.left_out
                found |= zip(dataset.rows, (one for _, one in self._predict(dataset)), strict=True)
        causes = list(dict.fromkeys(left_out.values()))
        if not found:
            raise UserError("\n  ".join(["No row can be answered:", *causes[:10]]))
        report("Rows that get an empty prediction, by cause", causes, one_a_line=True)
        seeks_tube = any(prediction.seeks_tube for prediction in found.values())
        return [found.get(row) or Prediction(row.qid, seeks_tube=seeks_tube) for row in rows]

    def _prepared(self, rows: list[Row], folder: Path, front_end: FrontEnd) -> GroundingDataset:
        steps = pipeline_steps(self.config, training=False)
        dataset = GroundingDataset(rows, folder, front_end, steps)
        dataset.text.prepare()
        # Read here, and not by the data set, so that the watcher hears of it.
        for vid, seconds in dataset.videos.find_unprepared().items():
            path = dataset.videos.paths[vid]
            prompts = {front_end.prompt(row.query): None for row in rows if row.vid == vid}
            try:
                with reading_step(f"Reading {path.name}", seconds) as advance:
                    CachedVideo(path, front_end, list(prompts)).extract(advance)
            except VideoError as error:
                dataset.videos.failures[vid] = str(error)
        dataset.prepare()
        check_widths(self.model, dataset)
        return dataset

    def _predict(self, dataset: GroundingDataset) -> Iterator[tuple[Sample, Prediction]]:
        for index in range(len(dataset)):
            sample = dataset[index]
            slides = isinstance(self.model, MomentRetriever)
            yield (
                sample,
                self._slide(dataset, sample) if slides else predict(self.model, [sample])[0],
            )

    def _slide(self, dataset: GroundingDataset, whole: Sample) -> Prediction:
        span = whole["offset"], whole["offset"] + whole["duration"]
        spans = sliding.parts_of(span, self._longest, whole["clip_seconds"])
        if len(spans) == 1:
            return predict(self.model, [whole])[0]
        parts = copy(dataset)
        parts.rows = [replace(whole["row"], segment=span) for span in spans]
        found, first_clips = [], []
        for start in range(0, len(parts), _BATCH_SIZE):
            samples = [parts[index] for index in range(start, min(start + _BATCH_SIZE, len(parts)))]
            found += predict(self.model, samples)
            first_clips += [round(part["offset"] / part["clip_seconds"]) for part in samples]
        return sliding.merge(found, first_clips)
