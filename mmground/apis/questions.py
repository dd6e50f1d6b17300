"""Rows from the videos and sentences that someone typed, checked before any model loads."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from mmground.errors import UserError, VideoError
from mmground.io.annotations.values import as_query
from mmground.io.locate import without_extension
from mmground.io.video import probe
from mmground.structures.rows import Row

Video = str | os.PathLike[str]


def typed_rows(videos: Video | Sequence[Video], sentences: str | Sequence[str]) -> list[Row]:
    """For each video, a row for each sentence.

    The qid of a lone sentence is the video's name, as in HC-STVG. Several are numbered after it,
    as an annotation file's rows with no qid are: ``clip7_0``, ``clip7_1``.
    """
    listed = [videos] if isinstance(videos, str | os.PathLike) else videos
    paths = [os.fspath(video) for video in listed]
    queries = list(map(as_query, sentences if isinstance(sentences, list | tuple) else [sentences]))
    if not (paths and queries):
        raise UserError("Give at least one video and one sentence.")
    for path in paths:
        if not os.path.exists(os.path.expanduser(path)):  # noqa: PTH110, PTH111  They never raise.
            raise VideoError(f"There is no video at {path!r}. Give the path of a file of yours.")
        probe(Path(path).expanduser())
    names = [without_extension(Path(path).name) for path in paths]
    if max(Counter(names).values()) > 1:
        names = [f"{name}-{number}" for number, name in enumerate(names, 1)]
    return [
        Row(f"{name}_{number}" if len(queries) > 1 else name, query, path)
        for name, path in zip(names, paths, strict=True)
        for number, query in enumerate(queries)
    ]
