"""One question on the page, its moments, and the files made of them."""

import json
import threading
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

import numpy as np

from mmground.errors import UserError
from mmground.extractors.watching import Watcher
from mmground.io.annotations.values import as_query
from mmground.io.locate import without_extension
from mmground.io.predictions import prediction_to_json
from mmground.structures.rows import Prediction, Row
from mmground.visualization import render_video
from mmground.visualization.answer import video_length
from mmground.visualization.panel import clock, span_text

MAX_LISTED = 10
SHORTEST_CLIP_SECONDS = 1.0
STOP_SECONDS = 30


class Finder(Protocol):
    """What the page needs of a ``Grounder``."""

    def ground(
        self, video: Path, sentences: list[str], progress: Watcher
    ) -> list[list[Prediction]]: ...


class StoppableFinder:
    """A grounder whose search another thread can end, at its next report of progress."""

    def __init__(self, grounder: Finder) -> None:
        self._grounder = grounder
        self._stop, self._busy = threading.Event(), threading.Lock()

    def ground(
        self, video: Path, sentences: list[str], progress: Watcher
    ) -> list[list[Prediction]]:
        def report(share: float, step: str) -> None:
            if self._stop.is_set():
                raise UserError("Stopped.")
            progress(share, step)

        with self._busy:
            self._stop.clear()
            return self._grounder.ground(video, sentences, progress=report)

    def stop(self) -> None:
        self._stop.set()

    def close(self) -> None:
        """Stop, and wait: Python aborts if it exits while another thread is inside torch."""
        self.stop()
        self._busy.acquire(timeout=STOP_SECONDS)


class Search:
    """Runs the question. Its files lie under ``parent`` for as long as the object lives."""

    def __init__(
        self, grounder: Finder, video: str | None, sentence: str, parent: Path, progress: Watcher
    ) -> None:
        if not video:
            raise UserError("Upload a video first.")
        if not sentence.strip():
            raise UserError("Type a sentence that says what to find.")
        self.video = Path(video)
        self.row = Row(without_extension(self.video.name), as_query(sentence), self.video.name)
        self.duration = video_length(self.video)
        self.moments = grounder.ground(self.video, [self.row.query], progress=progress)[0]
        self._folder = TemporaryDirectory(dir=parent, ignore_cleanup_errors=True)

    def summary(self) -> str:
        count = len(self.moments)
        if count > MAX_LISTED:
            return f"Found {count} moments. Here are the best {MAX_LISTED}; the JSON has them all."
        return {0: "Nothing found.", 1: "Found 1 moment."}.get(count, f"Found {count} moments.")

    def timeline(self) -> str:
        """HTML with a button for each moment. Only numbers go into it, and never users' text."""
        rows = []
        for rank, moment in enumerate(self.moments[:MAX_LISTED]):
            start, end, score = moment.windows[0].tolist()
            left, right = np.clip(100 * np.array([start, end]) / self.duration, 0, 100)
            rows.append(
                f'<button class="moment" data-rank="{rank}" aria-pressed="{str(not rank).lower()}">'
                f"<span>{rank + 1}. {span_text((start, end))}, score {score:.2f}</span>"
                f'<span class="track"><span class="bar" style="left: {left:.3f}%; '
                f'width: {right - left:.3f}%"></span></span></button>'
            )
        ticks = "".join(f"<span>{clock(self.duration * n / 2)}</span>" for n in range(3))
        return f'{"".join(rows)}<div class="ticks">{ticks}</div>' if rows else ""

    def write_json(self) -> Path:
        """A line of a predictions file, with each moment's own tube added under "moments"."""
        whole = Prediction(self.row.qid)
        if self.moments:
            windows = np.concatenate([moment.windows for moment in self.moments])
            whole = replace(self.moments[0], windows=windows)
        line = prediction_to_json(whole, self.row)
        line["moments"] = [
            prediction_to_json(replace(moment, qid=self.row.qid, saliency_scores=None))
            for moment in self.moments
        ]
        path = Path(self._folder.name, "moments.json")
        path.write_text(json.dumps(line) + "\n", encoding="utf-8")
        return path

    def clip(self, rank: int) -> Path:
        """The annotated video of one moment, rendered when it is first asked for."""
        moment = self.moments[rank]
        path = Path(self._folder.name, f"moment-{rank + 1}.mp4")
        if not path.exists():
            start, end, _ = moment.windows[0].tolist()
            margin = max(SHORTEST_CLIP_SECONDS - (end - start), 0) / 2
            window = start - margin, end + margin
            render_video(self.video, path, self.row.query, moment, window=window)
        return path
