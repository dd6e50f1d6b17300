"""Telling an annotation file's format from its content, and reading it."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from mmground.errors import UserError
from mmground.io.annotations import charades, hcstvg, spreadsheet, tacos, vidstg
from mmground.io.annotations.records import Annotations, Entry
from mmground.io.annotations.text import json_rows, read_head
from mmground.io.annotations.validation import collect
from mmground.io.annotations.values import shown
from mmground.io.locate import without_extension

_READERS: dict[str, Callable[[Annotations, bool], Iterator[Entry]]] = {
    "jsonl": lambda annotations, labels: json_rows(annotations.path),
    "csv": spreadsheet.read,
    "charades_sta": charades.read,
    "tacos": tacos.read,
    "hcstvg_v1": hcstvg.read,
    "hcstvg_v2": hcstvg.read,
    "vidstg": vidstg.read,
}


def read_annotations(path: str | Path, *, labels: bool = True) -> Annotations:
    """Read a file of any supported format. A bad row becomes a fault, and reading goes on.

    Args:
        labels: If false, no window, box or rating is kept or judged, so the rows are the same
            whether the file's labels are sound, broken or absent.

    Raises:
        UserError: The file as a whole cannot be read, or holds no rows.
    """
    path = Path(path)
    annotations = Annotations(path, _recognise(path))
    collect(_READERS[annotations.format](annotations, labels), annotations, labels)
    if not annotations.rows and not annotations.faults:
        raise UserError(f"{path} holds no rows. Add one for each sentence.")
    annotations.mended = +annotations.mended
    return annotations


def _recognise(path: Path) -> str:
    head = read_head(path)
    if not head:
        raise UserError(f"{path} is empty. Add a row for each sentence.")
    if "\0" in head[:16]:
        raise UserError(
            f"{path} is not UTF-8 text; it may be UTF-16, a workbook or an archive. "
            'Save it as UTF-8 (in a spreadsheet, as "CSV UTF-8").'
        )
    if head[0] in "[{" and (found := _recognise_json(path, head)):
        return found
    if spreadsheet.find_header(head.split("\n")):
        return "csv"
    if re.search(r'^[ \t]*\{.*"query"', head, re.MULTILINE):  # The first line is broken.
        return "jsonl"
    if re.search(r"^[^#\n]+##", head, re.MULTILINE):
        return "charades_sta"
    first_line = shown(head.partition("\n")[0])
    raise UserError(
        f"{path}, which starts with {first_line}, is in no known annotation format. Give JSON "
        "Lines with query and vid, CSV whose header row names the columns video and query, or a "
        "file of HC-STVG, VidSTG, Charades-STA or TACoS."
    )


def _recognise_json(path: Path, head: str) -> str | None:
    """Goes by keys that are not labels, which a file may lack."""
    keys = set(re.findall(r'"(\w+)"\s*:', head))
    if "query" in keys:
        return "jsonl"
    if keys & {"pred_relevant_windows", "pred_tube"}:
        raise UserError(f"{path} holds predictions. Give the annotation file here.")
    if "trajectories" in keys:
        raise UserError(
            f"{path} holds VidOR's boxes and no sentences. "
            "Give VidSTG's annotation file, and keep this one in a vidor folder beside it."
        )
    if head[0] == "[" and keys & {"captions", "questions"}:
        return "vidstg"
    if first := re.match(r'\{\s*"(?!tube")([^"]*)"\s*:\s*(\{?)', head):
        named_like_a_video = without_extension(first[1]) != first[1]
        if first[2] or named_like_a_video:
            if "sentences" in keys:
                return "tacos"
            if "caption" in keys:
                return "hcstvg_v1"
            # Version 2 also comes as a file of captions alone: {"name.mp4": "The man ..."}.
            if "English" in keys or not first[2]:
                return "hcstvg_v2"
    if keys & {"qid", "vid", "tube"} or re.fullmatch(r"\[\s*\]\s*", head):
        return "jsonl"
    return None
