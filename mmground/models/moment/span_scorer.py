"""A small moment retriever that scores every window, for a few thousand labels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmground.errors import UserError
from mmground.models.base import Batch
from mmground.models.layers.dropout import Dropout
from mmground.models.layers.joint_space import cosines, joint_part
from mmground.models.layers.linear import Linear
from mmground.models.layers.tokens import Tokens, masked_mean
from mmground.models.layers.windows import window_grid
from mmground.models.losses.window_loss import hit_probabilities, window_loss
from mmground.models.moment.base import MomentRetriever, tokens_of
from mmground.models.moment.steps import Encoded, Moments, Pairs
from mmground.registry import MODELS

_LAGS = (1, 2, 4)
#: Brings the spread of CLIP's cosines within a video to about 1.
_COSINE_SCALE = 60.0
#: The sentence's prior has this many bumps over the video, and one for each half octave of length.
_PLACE_BUMPS, _LENGTH_BUMPS = 8, 24


def _centred(values: Tensor, mask: Tensor) -> Tensor:
    return (values - masked_mean(values, mask, 1)[:, None]) * mask


def _standardised(values: Tensor, mask: Tensor) -> Tensor:
    centred = _centred(values, mask)
    return centred * (masked_mean(centred.square(), mask, 1)[:, None] + 1e-6).rsqrt()


def _bumps(places: Tensor, count: int) -> Tensor:
    """(...) to (..., count): how near each place is to 0, 1, 2 and so on."""
    offsets = places.clamp(max=count - 1)[..., None] - torch.arange(count, device=places.device)
    # Capped, because arithmetic on denormal numbers is slow.
    return torch.exp(-offsets.square().clamp(max=20))


def change_signals(directions: Tensor, distances: Tensor, mask: Tensor) -> Tensor:
    """(B, T, 9): how unusual each clip is, how like its neighbours, and how near the video's ends.

    Args:
        directions, distances: Of each clip from its video's mean; 0 on padding.
    """
    count = mask.shape[1]
    signals = [_standardised(distances, mask)]
    for lag in _LAGS:
        alike = 2 * (directions[:, lag:] * directions[:, :-lag]).sum(-1)
        signals += [F.pad(alike, sides)[:, :count] for sides in ((lag, 0), (0, lag))]
    before = mask.cumsum(1) - 1
    signals += [
        2 * torch.exp(-clips.clamp(max=40) / 2) for clips in (before, before[:, -1:] - before)
    ]
    return torch.stack(signals, -1)


class DilatedBlock(nn.Module):
    """A residual convolution over each clip and those ``dilation`` before and after it."""

    def __init__(self, width: int, dilation: int, dropout: float) -> None:
        super().__init__()
        self.dilation = dilation
        self.linear, self.dropout = Linear(3 * width, width), Dropout(dropout)

    def forward(self, clips: Tokens) -> Tokens:
        step, count = self.dilation, clips.mask.shape[1]
        normed = clips.with_values(F.layer_norm(clips.values, clips.values.shape[-1:]))
        padded = F.pad(normed.zero_padded(), (0, 0, step, step))
        taps = torch.cat([padded[:, at : at + count] for at in (0, step, 2 * step)], -1)
        return clips.with_values(clips.values + self.dropout(F.gelu(self.linear(taps))))


@MODELS.register_module()
class SpanScorer(MomentRetriever):
    """Convolutions over a few signals of each clip give start, end and inside scores.

    Few labels cannot teach what things look like, so it leans on the frozen sentence-to-clip
    cosine and on how the video changes. Time and memory grow linearly with a video's length.

    Args:
        joint_offset: Where, in a clip's feature, the part that shares the text encoder's space
            starts. With None there is no cosine.
        appearance_weight: Of a learned projection of the centred clips, which the sentence gates.
        temperature: Of the targets, in IoU.
        candidates: How many of the likeliest windows are ranked in a prediction.
    """

    def __init__(
        self,
        joint_offset: int | None = 0,
        appearance_weight: float = 0.05,
        dilations: Sequence[int] = (1, 2, 4),
        clip_dropout: float = 0.8,
        text_dropout: float = 0.3,
        dropout: float = 0.1,
        temperature: float = 0.1,
        candidates: int = 256,
        width: int = 32,
        **kwargs: Any,
    ) -> None:
        super().__init__(width=width, **kwargs)
        self.joint_offset, self.appearance_weight = joint_offset, appearance_weight
        self.temperature, self.candidates = temperature, candidates
        self.change = Linear(3 + 2 * len(_LAGS), width)
        if joint_offset is not None:
            self.match = Linear(2, width)
        if appearance_weight:
            self.appearance = nn.Sequential(Dropout(clip_dropout), Linear(self.clip_width, width))
        self.text_projection = Linear(self.token_width, width)
        self.text_dropout = Dropout(text_dropout)
        self.gate = Linear(width, 2 * width)
        self.blocks = nn.Sequential(*(DilatedBlock(width, step, dropout) for step in dilations))
        self.head = Linear(width, 4)
        self.prior = Linear(width, 2 * _PLACE_BUMPS + _LENGTH_BUMPS)
        for parameter in (*self.head.parameters(), *self.prior.parameters()):
            nn.init.zeros_(parameter)

    def project_video(self, clips: Tokens) -> Tensor:
        centred = clips.with_values(clips.values - clips.mean()[:, None]).zero_padded()
        distances = centred.norm(dim=-1)
        directions = centred / distances.clamp(min=1e-4)[..., None]
        values = self.change(change_signals(directions, distances, clips.mask))
        if self.appearance_weight:
            scale = self.appearance_weight * self.clip_width**0.5
            values = values + scale * self.appearance(directions)
        return values.float()

    def project_text(self, tokens: Tokens) -> Tensor:
        # The tokens are averaged later, so a mask for each would average out: they share one.
        kept = self.text_dropout(torch.ones_like(tokens.values[:, :1]))
        return self.text_projection(tokens.values * kept).float()

    def project(self, batch: Batch) -> Pairs:
        pairs = super().project(batch)
        if self.joint_offset is None:
            return pairs
        if "sentence" not in batch:
            raise UserError(
                "The span scorer needs each sentence's pooled feature, which stored text features "
                "lack. Set stored_features.text=None, so that the text encoder runs."
            )
        sentence, mask = batch["sentence"], pairs.video.mask
        cosine = cosines(
            joint_part(batch["clips"], sentence.shape[-1], self.joint_offset), sentence
        )
        match = [_standardised(cosine, mask), _COSINE_SCALE * _centred(cosine, mask)]
        values = pairs.video.values + self.match(torch.stack(match, -1))
        return replace(pairs, video=pairs.video.with_values(values))

    def encode(self, pairs: Pairs) -> Encoded:
        sentence = pairs.text.mean()
        scale, shift = self.gate(sentence)[:, None].chunk(2, -1)
        clips = pairs.video.with_values(pairs.video.values * (1 + scale) + shift)
        return Encoded(self.blocks(clips), extras={"sentence": sentence})

    def _prior(self, sentence: Tensor, mask: Tensor) -> list[Tensor]:
        """What the sentence alone says of each start, end and length: three of (B, T)."""
        weights = self.prior(F.gelu(sentence)).float()[:, None]
        counts = torch.arange(1, mask.shape[1] + 1, device=mask.device)
        places = _bumps(
            (counts - 0.5) / mask.sum(1, keepdim=True) * (_PLACE_BUMPS - 1), _PLACE_BUMPS
        )
        bumps = places, places, _bumps(2 * counts.log2(), _LENGTH_BUMPS)
        parts = weights.split([each.shape[-1] for each in bumps], -1)
        return [(each * part).sum(-1) for each, part in zip(bumps, parts, strict=True)]

    def decode(self, encoded: Encoded, batch: Batch) -> Moments:
        """Every window of the grid, with its logit."""
        mask = encoded.clips.mask
        seconds, duration = (batch[name].float()[:, None] for name in ("clip_seconds", "duration"))
        # Stored features may run a little past the video's end, or stop short of it.
        lengths = mask.sum(1).minimum((duration / seconds - 1e-4).ceil().long()[:, 0].clamp(min=1))
        first, stop, real = window_grid(lengths, mask.shape[1])
        ends = torch.where(stop == lengths[:, None], duration, stop * seconds)

        starting, ending, level, mass = self.head(encoded.clips.values).float().unbind(-1)
        start_prior, end_prior, length_prior = self._prior(encoded.extras["sentence"], mask)
        size = stop - first

        def inside(scores: Tensor) -> Tensor:
            totals = F.pad(scores.cumsum(1), (1, 0))
            return totals.gather(1, stop) - totals.gather(1, first)

        logits = (
            (starting + start_prior).gather(1, first)
            + (ending + end_prior).gather(1, stop - 1)
            + length_prior.gather(1, size - 1)
            + inside(level) / size
            + inside(0.3 * mass) * size.rsqrt()
        )
        return Moments(torch.stack([first * seconds, ends], -1), logits.where(real, -torch.inf))

    def head_losses(
        self, batch: Batch, projected: Pairs, encoded: Encoded, moments: Moments
    ) -> dict[str, Tensor]:
        labelled = tokens_of(batch, "windows")
        return {
            "loss_span": window_loss(moments.scores, moments.windows, labelled, self.temperature)
        }

    def find_moments(self, batch: Batch) -> Moments:
        grid = super().find_moments(batch)
        return Moments(*hit_probabilities(grid.scores, grid.windows, self.candidates))
