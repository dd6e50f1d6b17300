"""The set of extractors that a config names."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mmground.errors import UserError
from mmground.extractors.base import Extractor
from mmground.extractors.detectors.base import Detector, Vocabulary
from mmground.extractors.encoders.base import ClipEncoder, TextEncoder, WordEncoder
from mmground.extractors.encoders.stored import StoredClips, StoredText
from mmground.extractors.language import Parser, QueryExpander
from mmground.extractors.search import TubeSearch
from mmground.extractors.trackers import BoTSORT, CameraMotion
from mmground.registry import EXTRACTORS

#: For each kind of feature, the descriptions of the extractors that give the same features.
FeatureRecord = dict[str, list[dict[str, Any]]]

#: Settings that change which features are found, or their rounding, but not what they mean.
_FREE_SETTINGS = frozenset(
    {"folder", "frame_step", "max_boxes", "nms_iou", "precision", "revision"}
    | {"threshold", "box_threshold", "phrase_threshold", "llm.type", "llm.attempts"}
)


@EXTRACTORS.register_module()
@dataclass(kw_only=True)
class FrontEnd(Extractor):
    """Everything frozen between the files and a model. A part left as None is not run.

    Attributes:
        vocabulary: What the detector looks for; None prompts it with each sentence.
        stored_clips: Features that the user has. Where they exist they stand in for ``clips``.
        clips_match_stored: Says that the ``clips`` encoder is what made the stored features.
        stored_text: Text features that the user has; ``text`` computes the rest.
        search: Finds a sentence's candidates with no training, as each sample is loaded.
    """

    vocabulary: Sequence[str] | None = None
    detector: Detector | None = None
    camera: CameraMotion | None = None
    tracker: BoTSORT | None = None
    clips: ClipEncoder | None = None
    stored_clips: StoredClips | None = None
    clips_match_stored: bool = False
    text: TextEncoder | None = None
    stored_text: StoredText | None = None
    words: WordEncoder | None = None
    parser: Parser | None = None
    expander: QueryExpander | None = None
    search: TubeSearch | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.detector and not (self.tracker and self.camera):
            raise UserError("A front_end with a detector needs a tracker and a camera too.")
        if self.search and not (self.clips and self.text and self.parser):
            raise UserError("A front_end with a search needs clips, text and a parser too.")
        if self.stored_text and self.text and any(self.stored_text.missing()):
            self.stored_text = None
        sources = self.stored_clips.sources if self.stored_clips else []
        has_some = any(Path(source).exists() for source in sources)
        self.reads_stored_clips = bool(sources) and (has_some or not self.clips)

    @property
    def clip_encoder(self) -> ClipEncoder | None:
        """The encoder to run on videos, unless stored features stand in for it."""
        return None if self.reads_stored_clips else self.clips

    @property
    def clip_source(self) -> ClipEncoder | StoredClips | None:
        return self.stored_clips if self.reads_stored_clips else self.clips

    @property
    def reads_videos(self) -> bool:
        return bool(self.detector or self.clip_encoder)

    def require(self, part: str) -> Any:
        """The extractor that a step of the pipeline cannot do without."""
        if getattr(self, part) is None:
            raise UserError(f"The pipeline or a curriculum needs front_end.{part}. Set it.")
        return getattr(self, part)

    def prompt(self, query: str) -> Vocabulary:
        return (query,) if self.vocabulary is None else tuple(self.vocabulary)

    def missing(self) -> Iterator[str]:
        parts = (
            self.detector,
            self.search,
            self.clip_source,
            self.stored_text or self.text,
            self.words,
            self.parser,
            self.expander,
        )
        yield from dict.fromkeys(line for part in parts if part for line in part.missing())

    def record_features(self) -> FeatureRecord:
        """What a checkpoint stores about the features that it learned from."""
        clips = [self.clips, self.stored_clips] if self.clips_match_stored else [self.clip_source]
        kinds: dict[str, Sequence[Extractor | None]] = {
            "clip": clips,
            "box": [self.detector],
            "text": [self.text],
            "word": [self.words],
            "expansion": [self.expander],
        }
        record = {
            kind: [_feature_space(part.settings()) for part in parts if part]
            for kind, parts in kinds.items()
        }
        return {kind: spaces for kind, spaces in record.items() if spaces}

    def matching(self, learned: FeatureRecord) -> "FrontEnd":
        """This front end, set to give the features that a checkpoint learned from."""
        for option in (self, replace(self, stored_clips=None)):
            if not _differences(learned, option.record_features()):
                return option
        raise UserError(
            "The checkpoint learned from other features than it would be given:\n"
            + "\n".join(_differences(learned, self.record_features()))
            + "\nGive it the features that it learned from, or train on these. If the 'clips' "
            "encoder is what made the stored features, set front_end.clips_match_stored=True. "
            "A model's hub name and a folder with a copy of it count as two models: offline, keep "
            "the name and put the copy in $MMGROUND_MODELS/<name>."
        )


def _feature_space(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that decide what a feature means, as flat JSON data."""
    space: dict[str, Any] = {}
    for name, value in settings.items():
        if isinstance(value, Mapping):
            space |= {f"{name}.{key}": item for key, item in _feature_space(value).items()}
        elif name == "sources":
            space[name] = [Path(source).stem for source in value]
        else:
            space[name] = list(value) if isinstance(value, tuple) else value
    return {name: value for name, value in space.items() if name not in _FREE_SETTINGS}


def _differences(learned: FeatureRecord, given: FeatureRecord) -> list[str]:
    def same(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
        # A setting that did not exist when the checkpoint was written cannot differ.
        return old.items() <= new.items()

    return [
        f"  {kind} features: learned {spaces[0]}, given {given.get(kind, ['none'])[0]}"
        for kind, spaces in learned.items()
        if not any(same(old, new) for old in spaces for new in given.get(kind, []))
    ]
