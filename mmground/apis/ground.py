"""``mmground ground``: answers, and the files made of them. All is checked before torch loads."""

import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mmground.apis.questions import typed_rows
from mmground.errors import UserError
from mmground.io.annotations import read_annotations
from mmground.io.locate import without_extension
from mmground.io.outputs import check_outputs, predictions_path
from mmground.io.predictions import prediction_to_json, write_predictions
from mmground.io.reports import report
from mmground.io.video import probe
from mmground.io.video_writer import recipe_for
from mmground.visualization import contact_sheet, cut_clip, render_video
from mmground.visualization.sheet import picture_path

if TYPE_CHECKING:
    from mmground.apis.inferencer import Answer, Grounder

# Of a longer video, only the best moment is rendered, with a lead on each side.
_WHOLE_RENDER_SECONDS = 300
_LEAD_SECONDS = 5


def split_arguments(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """Videos and sentences. The first is a video, and so is any with a video's extension."""
    first, *others = arguments
    videos = [first, *(text for text in others if without_extension(text) != text)]
    sentences = [text for text in others if without_extension(text) == text]
    if not sentences:
        raise UserError('Give a sentence after the video: mmground ground clip.mp4 "a dog runs".')
    if len(sentences) > 1 and {"a", "an", "the"} & {text.lower() for text in sentences}:
        raise UserError(f'Put each sentence in quotes: "{" ".join(sentences)}".')
    return videos, sentences


def ground_typed(
    open_grounder: Callable[[], "Grounder"],
    arguments: Sequence[str],
    out: str | None,
    pictures: Mapping[str, str],
    keep: Sequence[str],
) -> Any:
    """The prediction row, or a list of them.

    Args:
        pictures: A path for any of "render", "sheet" and "cut". Several answers are numbered.
        keep: Further files that no output may replace.
    """
    videos, sentences = split_arguments(arguments)
    count = len(typed_rows(videos, sentences))
    paths = {kind: _numbered(kind, path, count) for kind, path in pictures.items()}
    outputs = [path for numbered in paths.values() for path in numbered]
    check_outputs([*outputs, *predictions_path(out)], [*videos, *keep])
    answers = open_grounder().answer(videos, sentences)
    for path in predictions_path(out):
        write_predictions(path, [a.prediction for a in answers], [a.row for a in answers])
    for kind, numbered in paths.items():
        for answer, path in zip(answers, numbered, strict=True):
            _draw(kind, answer, path)
    rows = [answer.to_json() for answer in answers]
    return rows if count > 1 else rows[0]


def ground_file(
    open_grounder: Callable[[], "Grounder"], ann: str, out: str | None, keep: Sequence[str]
) -> Any:
    """The prediction rows for an annotation file or, with ``out``, a count of them."""
    check_outputs(predictions_path(out), [ann, *keep])
    annotations = read_annotations(ann, labels=False)
    report("Rows that cannot be read, left out", annotations.faults, one_a_line=True)
    rows = annotations.rows
    predictions = open_grounder().predict_rows(rows, Path(ann).absolute().parent)
    if out is None:
        return list(map(prediction_to_json, predictions, rows))
    write_predictions(Path(out).expanduser(), predictions, rows)
    found = sum(len(prediction.windows) > 0 for prediction in predictions)
    return {"out": out, "queries": len(rows), "found": found}


def _numbered(kind: str, typed: str, count: int) -> list[Path]:
    path = Path(typed).expanduser()
    if kind == "sheet":
        picture_path(path)
    else:
        recipe_for(path)
    if count == 1:
        return [path]
    return [path.with_stem(f"{path.stem}-{number}") for number in range(1, count + 1)]


def _draw(kind: str, answer: "Answer", path: Path) -> None:
    video, query, found = Path(answer.row.vid).expanduser(), answer.row.query, answer.prediction
    is_long = probe(video).duration > _WHOLE_RENDER_SECONDS
    if kind == "sheet":
        contact_sheet(video, path, query, found)
    elif kind == "render" and not is_long:
        render_video(video, path, query, found)
    elif not answer.moments:
        print(f"Nothing was found for {query!r}, so {path} is not written.", file=sys.stderr)
    elif kind == "cut":
        cut_clip(video, path, tuple(found.windows[0, :2]))
    else:
        start, end = found.windows[0, :2]
        render_video(video, path, query, found, window=(start - _LEAD_SECONDS, end + _LEAD_SECONDS))
