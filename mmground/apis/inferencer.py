"""The one inferencer, behind ``mmground ground``, the web page and users' programs."""

import os
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from mmengine.device import get_device

from mmground.apis import sliding
from mmground.apis.moments import predict, split_moments
from mmground.apis.questions import Video, typed_rows
from mmground.apis.runs import check_widths
from mmground.apis.sentences import find_unreadable
from mmground.apis.sources import Sources
from mmground.datasets import GroundingDataset, Sample
from mmground.engine.checkpoint import read_checkpoint
from mmground.engine.config import apply_options, build_model, building, load_config, pipeline_steps
from mmground.errors import UserError, VideoError
from mmground.extractors.front_end import FrontEnd
from mmground.extractors.watching import Watcher, watched_by
from mmground.io.predictions import prediction_to_json
from mmground.io.reports import report
from mmground.progress import progress_bar
from mmground.structures.rows import Prediction, Row

DEFAULT_CONFIG = "mmground::zero_shot/cpu.py"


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
            self.config = stored.config
            apply_options(self.config, cfg_options or {})
        else:
            self.config = load_config(config or DEFAULT_CONFIG, options=cfg_options)
        self.model = build_model(self.config)
        if stored:
            stored.load_into(self.model)
        elif self.model.needs_checkpoint:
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
        answers = []
        with self._lock, watched_by(progress):
            dataset = self._dataset(rows, Path.cwd(), self._sources.front_end(stored=frozenset()))
            if unreadable := self._find_unreadable(dataset):
                raise UserError("\n".join(dict.fromkeys(unreadable.values())))
            dataset.prepare()
            if dataset.left_out:
                raise VideoError("\n".join(dict.fromkeys(dataset.left_out.values())))
            check_widths(self.model, dataset)
            for index, row in enumerate(typed):
                sample = dataset[index]
                found = self._predict(dataset, sample)
                answers.append(Answer(row, found, split_moments(self.model, sample, found)))
        if progress is not None:
            progress(1.0, "Done")
        return answers

    def predict_rows(self, rows: list[Row], folder: Path) -> list[Prediction]:
        """Answer the rows of an annotation file in ``folder``.

        A row whose video or sentence cannot be used gets an empty prediction, and the cause is
        given on standard error.
        """
        found: dict[Row, Prediction] = {}
        causes: list[str] = []
        with self._lock:
            datasets = [
                self._dataset(group, folder, self._sources.front_end(stored))
                for stored, group in self._sources.group(rows, folder).items()
            ]
            for dataset in datasets:
                dataset.leave_out(self._find_unreadable(dataset))
                dataset.prepare()
                check_widths(self.model, dataset)
                found |= self._predict_all(dataset)
                causes += dict.fromkeys(dataset.left_out.values())
        if not found:
            raise UserError("\n  ".join(["No row can be answered:", *causes[:10]]))
        report("Causes of empty predictions", causes, one_a_line=True)
        seeks_tube = any(prediction.seeks_tube for prediction in found.values())
        return [found.get(row) or Prediction(row.qid, seeks_tube=seeks_tube) for row in rows]

    @building("pipeline")
    def _dataset(self, rows: list[Row], folder: Path, front_end: FrontEnd) -> GroundingDataset:
        return GroundingDataset(
            rows, folder, front_end, pipeline_steps(self.config, training=False)
        )

    def _find_unreadable(self, dataset: GroundingDataset) -> dict[Row, str]:
        queries = [row.query for row in dataset.rows]
        causes = find_unreadable(queries, dataset.videos.front_end, self.model)
        return {row: causes[row.query] for row in dataset.rows if row.query in causes}

    def _predict_all(self, dataset: GroundingDataset) -> dict[Row, Prediction]:
        found, failures = {}, {}
        with progress_bar("Answering", len(dataset), "sentences") as bar:
            for index, row in enumerate(dataset.rows):
                try:
                    found[row] = self._predict(dataset, dataset[index])
                except VideoError as error:
                    failures[row] = str(error)
                bar.update()
        dataset.leave_out(failures)
        return found

    def _predict(self, dataset: GroundingDataset, sample: Sample) -> Prediction:
        if "clips" in sample and "tubelets" not in sample:
            return sliding.predict_sliding(self.model, dataset, sample, self._longest)
        return predict(self.model, [sample])[0]
