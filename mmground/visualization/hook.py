"""Drawing each prediction of a test run beside the truth."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmground.errors import UserError, VideoError
from mmground.io.locate import VideoFinder, VideoNotFound, without_extension
from mmground.registry import HOOKS
from mmground.structures.rows import Prediction, Row
from mmground.visualization.sheet import contact_sheet, timeline_plot


def picture_name(number: int, row: Row) -> str:
    """The number alone keeps names apart; the ids are only there to be read.

    >>> picture_name(7, Row("../q 1", "A dog runs.", "clips/park.mp4"))
    '00007_q-1_park'
    """
    ids = dict.fromkeys([without_extension(str(row.qid)), without_extension(Path(row.vid).name)])
    # Two ids of 28 four-byte letters still fit a file name.
    words = (re.sub(r"\W+", "-", text).strip("-")[-28:] for text in ids)
    return "_".join([f"{number:05}", *filter(None, words)])


@HOOKS.register_module()
class ShowHook(Hook):
    """Writes a contact sheet for each row, or a timeline plot if the video file is not there."""

    def __init__(self, folder: str) -> None:
        self.folder = Path(folder).expanduser()

    def before_test(self, runner: Runner) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(
                f"{self.folder}: cannot be a folder: {error.strerror}. Give another --show-dir."
            ) from error
        annotations = runner.test_evaluator.metrics[0].annotations
        self._rows = {str(row.qid): (n, row) for n, row in enumerate(annotations.rows, 1)}
        self._finder = VideoFinder(annotations.path.parent)

    def after_test_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any, outputs: Sequence[Prediction]
    ) -> None:
        for prediction in outputs:
            number, row = self._rows[str(prediction.qid)]
            stem = self.folder / picture_name(number, row)
            try:
                video = self._finder.find(row.vid)
                contact_sheet(video, f"{stem}.jpg", row.query, prediction, row)
            except VideoError as error:
                if not isinstance(error, VideoNotFound):
                    runner.logger.warning(f"qid {row.qid} gets only a timeline. {error}")
                duration = runner.test_dataloader.dataset.videos.clips(row).duration
                timeline_plot(duration, f"{stem}.png", row.query, prediction, row)

    def after_test(self, runner: Runner) -> None:
        runner.logger.info(f"The pictures are in {self.folder}")
