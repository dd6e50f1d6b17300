"""TACoS as 2D-TAN keeps it: for each video, sentences and their first and last frames."""

from collections.abc import Iterator
from typing import Any

from mmground.io.annotations import values
from mmground.io.annotations.records import Annotations, Entry
from mmground.io.annotations.text import json_members
from mmground.io.locate import without_extension


def read(annotations: Annotations, labels: bool) -> Iterator[Entry]:
    for name, video in json_members(annotations.path):
        # Without the extension, vid and qid are those of Lighthouse's feature files.
        vid = without_extension(str(name))
        whole = Entry(f"video {values.shown(name)}", {"vid": vid})
        with whole.checking():
            sentences = values.as_list(
                values.as_object(video, "the entry").get("sentences"), "sentences"
            )
        if whole.problem:
            yield whole
            continue
        for index, sentence in enumerate(sentences):
            entry = Entry(f"{whole.where}, sentence {index + 1}", {"vid": vid, "query": sentence})
            with entry.checking():
                fps = values.as_positive(video.get("fps"), "fps")
                if "num_frames" in video:
                    frames = values.as_count(video["num_frames"], "num_frames")
                    entry.fields["duration"] = frames / fps
                if labels and video.get("timestamps"):
                    start, end = _frames(video["timestamps"], index, len(sentences))
                    entry.fields["relevant_windows"] = [(start / fps, end / fps)]
            yield entry


def _frames(timestamps: Any, index: int, sentences: int) -> tuple[float, float]:
    if len(values.as_list(timestamps, "timestamps")) != sentences:
        raise values.BadValue(
            f"the video has {sentences} sentences and {len(timestamps)} timestamps. "
            "Give one for each sentence."
        )
    return values.as_span(timestamps[index], "the timestamp")
