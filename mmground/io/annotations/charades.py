"""Charades-STA's text files: ``id start end##sentence``."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from mmground.io.annotations.records import Annotations, Entry
from mmground.io.annotations.text import json_rows, open_text, read_document
from mmground.io.annotations.values import BadValue, as_positive


def read(annotations: Annotations, labels: bool) -> Iterator[Entry]:
    durations = _durations(annotations.path.parent)
    for number, line in enumerate(read_document(annotations.path).split("\n"), 1):
        if not line.strip():
            continue
        front, mark, query = line.lstrip("\ufeff").partition("##")
        vid, *times = front.split() or [""]
        entry = Entry(f"line {number}", {"vid": vid, "query": query, "relevant_windows": times})
        entry.fields["duration"] = durations.get(vid)
        if not mark:
            entry.problem = "there is no ## before a sentence. Write: id start end##sentence"
        yield entry
    if labels and (unknown := sum(row.duration is None for row in annotations.rows)):
        annotations.notes.append(
            f"{unknown:,} rows have no duration, so their ends are clipped only if the video is "
            "at hand. Put Charades_v1_train.csv and Charades_v1_test.csv, or Lighthouse's "
            "charades_*_release.jsonl, beside the file."
        )


def _durations(folder: Path) -> dict[str, float]:
    """The text files give none; Charades' own tables and Lighthouse's files do."""
    found = []
    for path in sorted(folder.glob("Charades_v1_*.csv")):
        with open_text(path) as file, suppress(csv.Error):
            found += [(row.get("id"), row.get("length")) for row in csv.DictReader(file)]
    for path in sorted(folder.glob("charades_*_release.jsonl")):
        found += [(row.fields.get("vid"), row.fields.get("duration")) for row in json_rows(path)]
    durations = {}
    for vid, duration in found:
        with suppress(BadValue):
            durations[str(vid)] = as_positive(duration, "duration")
    return durations
