"""From a config to prepared data sets, with all that is wrong said at once and early."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mmengine.config import Config
from mmengine.logging import print_log

from mmground.datasets import GroundingDataset
from mmground.datasets.text_store import TextStore
from mmground.engine.checkpoint import Checkpoint
from mmground.engine.config import build_front_end, building, pipeline_steps
from mmground.engine.distributed import PatientBarrier, share_cached_work
from mmground.errors import UserError
from mmground.extractors.front_end import FrontEnd
from mmground.io.annotations import Annotations, read_annotations
from mmground.registry import DATASETS
from mmground.structures.rows import Row

#: As ``vocabulary``: the most frequent head nouns of the training sentences.
HEAD_NOUNS = "head_nouns"
_MAX_HEAD_NOUNS = 80


@dataclass
class Split:
    """One annotation file and the data set made of it."""

    name: str
    path: Path
    annotations: Annotations
    dataset: GroundingDataset

    def problems(self) -> list[str]:
        """A line for each row that cannot be used."""
        left_out = self.dataset.left_out.items()
        return [str(fault) for fault in self.annotations.faults] + [
            f"{self.path}, qid {row.qid}: {cause}" for row, cause in left_out
        ]


def ann_path(config: Config, split: str) -> Path:
    if not (config.get("ann_files") or {}).get(split):
        raise UserError(f"The config has no '{split}' file: set ann_files.{split}.")
    return Path(config.data_root, config.ann_files[split])


def find_missing(config: Config, splits: Sequence[str], front_end: FrontEnd) -> list[str]:
    """A line for each annotation file, folder or model that is needed and absent."""
    paths = {ann_path(config, split): split for split in reversed(splits)}
    missing = [
        f"{path}: the {name} sentences" for path, name in paths.items() if not path.is_file()
    ]
    videos = Path(config.data_root, "videos")
    if missing and front_end.reads_videos and not videos.is_dir():
        missing.append(f"{videos}: the videos")
    return [*reversed(missing), *front_end.missing()]


def _require_files(config: Config, splits: Sequence[str], front_end: FrontEnd) -> None:
    if missing := find_missing(config, splits, front_end):
        listed = "".join(f"\n  {line}" for line in missing)
        raise UserError(
            f"These are needed and missing:{listed}\n{config.get('data_help', '')}\n"
            "Put them there, or name your data's folder with --data-root."
        )


def _head_nouns(config: Config, front_end: FrontEnd) -> list[str]:
    if not front_end.parser:
        raise UserError(f"vocabulary={HEAD_NOUNS!r} needs a front_end.parser.")
    rows = read_annotations(ann_path(config, "train"), labels=False).rows
    queries = [row.query for row in rows]
    share_cached_work(front_end.parser.parse, queries)
    heads = Counter(parse.head for parse in front_end.parser.parse(queries))
    del heads[""]
    return sorted(head for head, _ in heads.most_common(_MAX_HEAD_NOUNS)) or ["person"]


def open_front_end(
    config: Config, splits: Sequence[str], checkpoint: Checkpoint | None
) -> FrontEnd:
    """The config's front end, once all that it and the splits need is there.

    A vocabulary of head nouns is worked out, or taken from the checkpoint, into ``config``.
    """
    if checkpoint and config.get("vocabulary") == HEAD_NOUNS:
        config.vocabulary = checkpoint.config.get("vocabulary")
    front_end = build_front_end(config)
    needs_heads = front_end.vocabulary == HEAD_NOUNS
    _require_files(config, [*splits, *["train"] * needs_heads], front_end)
    if needs_heads:
        config.vocabulary = front_end.vocabulary = _head_nouns(config, front_end)
    return front_end.matching(checkpoint.features) if checkpoint else front_end


def open_split(config: Config, name: str, front_end: FrontEnd) -> Split:
    """Read a split's rows and find their videos.

    With ``train_on_labels=False`` the training file's labels are not even read.
    """
    path, training = ann_path(config, name), name == "train"
    supervised = training and config.get("train_on_labels", True)
    annotations = read_annotations(path, labels=supervised or not training)
    with building("dataset or pipeline"):
        dataset = DATASETS.build(
            {"type": "GroundingDataset", **config.get("dataset", {})},
            default_args={
                "rows": annotations.rows,
                "folder": path.parent,
                "front_end": front_end,
                "pipeline": pipeline_steps(config, training),
            },
        )
    if supervised:
        dataset.require_windows()
    return Split(name, path, annotations, dataset)


def _require_enough(config: Config, split: Split) -> None:
    problems, usable = split.problems(), len(split.dataset)
    limit = config.get("max_unusable_share", 0.05) if split.name == "train" else 1.0
    if usable and len(problems) <= limit * (len(problems) + usable):
        return
    listed = "".join(f"\n  {line}" for line in problems[:20])
    remedy = f"Training stops above max_unusable_share={limit:g}. " if usable else ""
    raise UserError(
        f"{len(problems)} of the {len(problems) + usable} rows of {split.path} cannot be used:"
        f"{listed}\n{remedy}'mmground check CONFIG' lists them all.\n{config.get('data_help', '')}"
    )


def _require_own_text_features(splits: Sequence[Split], folder: str) -> None:
    """Stored text features are found by qid, which two files may both count from 0."""
    first_seen: dict[str, tuple[Path, Row]] = {}
    for split in splits:
        for row in split.annotations.rows:
            path, first = first_seen.setdefault(str(row.qid), (split.path, row))
            if first.query != row.query:
                raise UserError(
                    f"qid {row.qid} is one sentence in {path} and another in {split.path}, but "
                    f"both would read the same file in {folder}. Give each row its own qid, or "
                    "set stored_features.text=None to encode the sentences."
                )


def open_splits(config: Config, names: Sequence[str], front_end: FrontEnd) -> list[Split]:
    """Open the splits, and stop at what is wrong before any video is read."""
    splits = [open_split(config, name, front_end) for name in names]
    for split in splits:
        _require_enough(config, split)
    if front_end.stored_text:
        _require_own_text_features(splits, front_end.stored_text.folder)
    return splits


def fill_cache(config: Config, splits: Sequence[Split], front_end: FrontEnd) -> None:
    """Run the front end on whatever the cache lacks. Ranks share the work."""
    barrier = PatientBarrier()
    rows = [row for split in splits for row in split.dataset.text.rows]
    share_cached_work(lambda share: TextStore(share, front_end).prepare(), rows)
    for split in splits:
        split.dataset.prepare()
        _require_enough(config, split)
    barrier.wait()


def prepare_splits(config: Config, names: Sequence[str], front_end: FrontEnd) -> list[Split]:
    splits = open_splits(config, names, front_end)
    fill_cache(config, splits, front_end)
    return splits


def log_problems(split: Split) -> None:
    fate = "left out of training" if split.name == "train" else "counted as a miss"
    for line in split.problems():
        print_log(f"{line} ({fate})", logger="current", level=logging.WARNING)
