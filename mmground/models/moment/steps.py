"""What passes between a moment retriever's steps: project, fuse, encode and decode."""

from dataclasses import dataclass, field, replace
from typing import Any

from torch import Tensor

from mmground.models.layers.tokens import Tokens


@dataclass(frozen=True)
class Pairs:
    """A video and a sentence for each sample, in the model's width.

    Attributes:
        video: Its padding is at the end.
        text: Its padding may be anywhere, as after ``Tokens.join``.
        other_texts: The plug-in's token sets, by their names in the batch.
        extras: Whatever else a model's ``project`` hands to its ``encode``.
    """

    video: Tokens
    text: Tokens
    other_texts: dict[str, Tokens] = field(default_factory=dict)
    extras: dict[str, Any] = field(default_factory=dict)

    def with_texts_of(self, samples: Tensor) -> "Pairs":
        """The same videos, each with all the texts of the sample whose number is given."""
        others = {name: tokens[samples] for name, tokens in self.other_texts.items()}
        return replace(self, text=self.text[samples], other_texts=others)


@dataclass(frozen=True)
class Encoded:
    """The encoder's view of each clip, given the sentence.

    Attributes:
        clips: (B, T, width).
        saliency: (B, T), from models that rate clips.
        extras: Whatever else a model's ``encode`` hands to its ``decode`` and losses.
    """

    clips: Tokens
    saliency: Tensor | None = None
    extras: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Moments:
    """Candidate moments, in any order.

    Attributes:
        windows: (B, N, 2) start and end, in seconds from the start of the first clip.
        scores: (B, N). Minus infinity marks a place that holds no candidate.
        saliency: (B, T), from models that rate clips.
        extras: Whatever else a model's ``decode`` hands to its losses.
    """

    windows: Tensor
    scores: Tensor
    saliency: Tensor | None = None
    extras: dict[str, Any] = field(default_factory=dict)
