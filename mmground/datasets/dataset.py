"""The data set: rows, their features and a pipeline of transforms."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from torch.utils.data import Dataset

from mmground.datasets.checks import find_damaged, find_mismatches, find_unlearnable
from mmground.datasets.text_store import TextStore
from mmground.datasets.video_store import VideoStore
from mmground.extractors.front_end import FrontEnd
from mmground.registry import DATASETS, TRANSFORMS
from mmground.structures.rows import Row, Span

#: What transforms pass along. Keys that start with "_" do not reach the model.
Sample = dict[str, Any]


class Draw(NamedTuple):
    """A sampler's request for one sample.

    All that changes during training travels here, so it reaches persistent workers too.

    Attributes:
        actions: Keep only this half-open run of the sentence's actions.
        window: The seconds that tubelets are cut to.
        phase: The part of the model in training.
    """

    row: int
    actions: tuple[int, int] | None = None
    window: Span | None = None
    phase: str | None = None
    seed: tuple[int, ...] = ()


@DATASETS.register_module()
class GroundingDataset(Dataset):
    """Turns rows into samples. Building it is quick; ``prepare`` does the long work.

    Args:
        folder: Where the rows' videos are looked for.
        pipeline: Transform configs. One with ``phase="x"`` is skipped while another phase trains.

    Attributes:
        rows: The usable rows.
        left_out: The others, each with the cause.
    """

    def __init__(
        self, rows: Sequence[Row], folder: Path, front_end: FrontEnd, pipeline: Sequence[dict]
    ) -> None:
        self.rows = list(rows)
        self.left_out: dict[Row, str] = {}
        self.metainfo: dict[str, Any] = {}
        self._needs_windows = False
        self.videos = VideoStore(rows, front_end, folder)
        self._leave_out_failed_videos()
        self.text = TextStore(self.rows, front_end)
        steps = [dict(step) for step in pipeline]
        self.transforms = [(step.pop("phase", None), TRANSFORMS.build(step)) for step in steps]

    def leave_out(self, causes: dict[Row, str]) -> None:
        self.left_out |= causes
        self.rows = [row for row in self.rows if row not in causes]

    def _leave_out_failed_videos(self) -> None:
        failures = self.videos.failures
        self.leave_out({row: failures[row.vid] for row in self.rows if row.vid in failures})

    def require_windows(self) -> None:
        """Keep only rows with a window to learn from: any now, and one in the clips once read."""
        self._needs_windows = True
        self.leave_out({row: "no window to learn from" for row in self.rows if not row.windows})

    def _leave_out_misfits(self) -> None:
        self.leave_out(find_mismatches(self.rows, self.videos))
        if self._needs_windows and self.videos.front_end.clip_source:
            self.leave_out(find_unlearnable(self.rows, self.videos))

    def prepare(self) -> None:
        """Fill the cache, and leave out the rows whose video or features cannot be used."""
        self.text.prepare()
        self.leave_out(self.text.failures)
        self.videos.prepare()
        self._leave_out_failed_videos()
        self._leave_out_misfits()

    def check(self) -> None:
        """Leave out what ``prepare`` would, without running a model."""
        self.text.load_stored()
        self.leave_out(self.text.failures)
        self.videos.find_unprepared()
        self._leave_out_failed_videos()
        self.leave_out(find_damaged(self.rows, self.videos))
        self._leave_out_misfits()

    def clip_counts(self) -> np.ndarray:
        """For each row, how many clips its video has; what samplers group rows by."""
        if not self.videos.front_end.clip_source:
            return np.zeros(len(self))
        return np.array([len(self.videos.clips(row).features) for row in self.rows])

    @cached_property
    def longest_duration(self) -> float | None:
        """The most seconds of clips in any sample."""
        if not self.videos.front_end.clip_source:
            return None
        spans = [row.segment or (0, self.videos.clips(row).duration) for row in self.rows]
        return float(max(end - start for start, end in spans))

    def query_of(self, draw: Draw) -> str:
        query = self.rows[draw.row].query
        return self.text.parses[query].with_actions(*draw.actions) if draw.actions else query

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, draw: Draw | int) -> Sample:
        draw = draw if isinstance(draw, Draw) else Draw(draw)
        row = self.rows[draw.row]
        sample: Sample = {
            "row": row,
            "query": self.query_of(draw),
            "_draw": draw,
            "_rng": np.random.default_rng([*draw.seed, draw.row, *(draw.actions or ())]),
            "_rows": self.rows,
            "_videos": self.videos,
            "_text": self.text,
        }
        for phase, transform in self.transforms:
            if phase is None or draw.phase in (None, phase):
                sample = transform(sample)
        return {name: value for name, value in sample.items() if not name.startswith("_")}
