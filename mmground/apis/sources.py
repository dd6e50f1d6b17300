"""Deciding, row by row, where stored features may stand in for a video or a sentence.

They are found by ``vid`` and ``qid``, which a new video or sentence can share by chance.
"""

from contextlib import suppress
from copy import deepcopy
from functools import cached_property
from pathlib import Path

from mmengine.config import Config

from mmground.apis.data import open_front_end
from mmground.engine.checkpoint import Checkpoint
from mmground.errors import UserError, VideoError
from mmground.extractors.front_end import FrontEnd
from mmground.io.annotations import read_annotations
from mmground.io.locate import VideoFinder
from mmground.structures.rows import Row

#: The keys of ``stored_features`` that a row may use.
Stored = frozenset[str]

_ADVICE = {
    "clips": "A new video is never given the stored clip features of another by its name. To use "
    "those, name their videos in an annotation file, with --ann.",
    "text": "Stored text features serve only the rows of the config's own annotation files, so "
    "any other needs the front_end's text encoder. For the data set's rows, give its --config.",
}


class Sources:
    """A config's front ends, with and without its stored features. Each is opened once."""

    def __init__(self, config: Config, checkpoint: Checkpoint | None) -> None:
        self.config = config
        self.checkpoint = checkpoint
        stored = config.get("stored_features") or {}
        self._offered = {kind: it for kind, it in stored.items() if it}
        self._front_ends: dict[Stored, FrontEnd] = {}

    def group(self, rows: list[Row], folder: Path) -> dict[Stored, list[Row]]:
        """An annotation file's rows, by the stored features that are known to be theirs."""
        beside, in_data = VideoFinder(folder), VideoFinder(self.config.data_root)

        def names_stored_video(row: Row) -> bool:
            if (video := _find(beside, row.vid)) is None:
                return not Path(row.vid).is_absolute()
            return video == _find(in_data, video.name)

        tests = {
            "clips": names_stored_video,
            "text": lambda row: (str(row.qid), row.query) in self._data_set_sentences,
        }
        groups: dict[Stored, list[Row]] = {}
        for row in rows:
            stored = frozenset(kind for kind in self._offered if tests[kind](row))
            groups.setdefault(stored, []).append(row)
        return groups

    def front_end(self, stored: Stored) -> FrontEnd:
        if stored not in self._front_ends:
            try:
                self._front_ends[stored] = self._open(stored)
            except UserError as error:
                advice = [_ADVICE[kind] for kind in self._offered if kind not in stored]
                raise UserError("\n".join([str(error), *advice])) from error
        return self._front_ends[stored]

    def _open(self, stored: Stored) -> FrontEnd:
        config = deepcopy(self.config)
        config.stored_features = {kind: self._offered[kind] for kind in stored}
        config.pop("data_help", None)
        front_end = open_front_end(config, [], self.checkpoint)
        if "text" in self._offered and not (front_end.text or front_end.stored_text):
            raise UserError("The model learned from stored text features, and has no text encoder.")
        return front_end

    @cached_property
    def _data_set_sentences(self) -> set[tuple[str, str]]:
        names = filter(None, (self.config.get("ann_files") or {}).values())
        files = filter(Path.is_file, {Path(self.config.data_root, name) for name in names})
        rows = (row for file in files for row in read_annotations(file, labels=False).rows)
        return {(str(row.qid), row.query) for row in rows}


def _find(finder: VideoFinder, vid: str) -> Path | None:
    with suppress(VideoError):
        return finder.find(vid).resolve()
    return None
