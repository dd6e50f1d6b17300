"""The detector interface."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mmground.errors import UserError
from mmground.extractors.base import Extractor, runtime_option
from mmground.io.video import Frame
from mmground.structures.detections import Detections

Vocabulary = Sequence[str]


@dataclass(kw_only=True)
class Detector(Extractor):
    """Finds the boxes that match any entry of a vocabulary.

    Attributes:
        frame_step: Every ``frame_step``-th frame is searched.
        batch_size: Frames in one call of ``detect``.
    """

    frame_step: int = 5
    batch_size: int = runtime_option(4)

    def __post_init__(self) -> None:
        super().__post_init__()
        if min(self.frame_step, self.batch_size) < 1:
            raise UserError("A detector's frame_step and batch_size must be at least 1.")

    def for_video(self, video: Path) -> "Detector":
        """The detector to use on this video; itself, unless it reads a file for each video."""
        return self

    def detect(
        self, frames: Sequence[Frame], vocabularies: Sequence[Vocabulary]
    ) -> list[list[Detections]]:
        """Detections by vocabulary, then by frame, with boxes inside the picture.

        An entry is a noun or a whole sentence. Vocabularies come together so that work which
        does not depend on the text is done once.
        """
        raise NotImplementedError
