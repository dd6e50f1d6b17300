"""EaTR (Jang et al., ICCV 2023)."""

from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmground.models.base import Batch
from mmground.models.layers.anchor_decoder import BaseAnchorDecoder
from mmground.models.layers.attention import Attention
from mmground.models.layers.block import LayerSpec
from mmground.models.layers.decoder import Proposals
from mmground.models.layers.dropout import Dropout
from mmground.models.layers.linear import MLP, Linear, init_xavier
from mmground.models.layers.position import sine_encoding, with_endpoints
from mmground.models.layers.slots import SlotAttention
from mmground.models.layers.tokens import Tokens, masked_mean
from mmground.models.losses.spans import to_centre_width
from mmground.models.moment.base import tokens_of
from mmground.models.moment.moment_detr import JointDetrRetriever
from mmground.models.moment.steps import Encoded, Moments, Pairs
from mmground.registry import MODELS


def pseudo_events(clips: Tokens) -> Tokens:
    """Cut each video where it changes most: (B, T, 2) centre and width, at each event's last clip.

    The paper slides a contrast kernel down the diagonal of the self-similarity matrix. The kernel
    is an outer product, so that equals the squared change from two clips before to two after.
    """
    features = with_endpoints(clips.values, clips.mask)
    features *= clips.mask[..., None] / (features.norm(dim=-1, keepdim=True) + 1e-8)
    features = F.pad(features, (0, 0, 2, 2))
    neighbours = features[:, 1:] + features[:, :-1]
    change = torch.linalg.vector_norm(neighbours[:, 3:] - neighbours[:, :-3], dim=-1).square()

    typical = masked_mean(change, clips.mask, 1)[:, None]
    times, lengths = torch.arange(change.shape[1], device=change.device), clips.lengths[:, None]
    change = change.masked_fill((times == 0) | (times == lengths - 1), torch.inf)
    cuts = clips.mask & (change >= typical)
    cuts &= (change >= change.roll(1, 1)) & (change >= change.roll(-1, 1))
    previous_cut = F.pad((times * cuts).cummax(1).values[:, :-1], (1, 0))
    events = torch.stack([previous_cut, times.expand_as(cuts)], -1) / lengths[..., None]
    return Tokens(to_centre_width(events), cuts & (times > 0))


def _zero_output(head: MLP) -> None:
    for parameter in head.layers[-1].parameters():
        nn.init.zeros_(parameter)


class GatedFusion(nn.Module):
    """Mixes the sentence into each query, as far as the two agree."""

    def __init__(self, spec: LayerSpec) -> None:
        super().__init__()
        self.cross_attention = Attention(spec.width, 1, spec.dropout)
        self.attention = Attention(spec.width, 1, spec.dropout)
        self.linear = Linear(spec.width, spec.width)
        self.dropout = Dropout(spec.dropout)
        self.norm = nn.LayerNorm(spec.width)

    def forward(self, content: Tensor, sentence: Tensor) -> Tensor:
        read = self.cross_attention(content, sentence, sentence, None)
        gate, mixed = (content * read).sigmoid(), content + read
        mixed = self.attention(mixed, mixed, mixed, None)
        return self.norm(content + self.dropout(self.linear(gate * mixed).relu()))


class EventDecoder(BaseAnchorDecoder):
    """Starts from the video's events. Only their centres meet the clips' positions."""

    steers_first_anchors = False

    def __init__(self, spec: LayerSpec, depth: int) -> None:
        super().__init__(spec, depth)
        self.placement_head = MLP(2 * spec.width, spec.width, spec.width)
        self.scale_head = MLP(spec.width, spec.width, spec.width)
        init_xavier(self.placement_head, self.scale_head)
        _zero_output(self.span_head)

    def embed(self, anchors: Tensor, content: Tensor, first: bool) -> tuple[Tensor, Tensor]:
        sines = sine_encoding(anchors, self.width)
        return self.placement_head(sines.flatten(-2)), sines[..., 0, :] * self.scale_head(content)

    def shift(self, content: Tensor) -> Tensor:
        return self.span_head(content)


@MODELS.register_module()
class EaTR(JointDetrRetriever):
    """Moment-DETR whose queries are the video's own events, found by slot attention.

    Args:
        event_weight: Of the span losses against the pseudo events, relative to the moments'.
    """

    def __init__(self, slot_rounds: int = 3, event_weight: float = 3.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.event_weight = event_weight
        self.slot_attention = SlotAttention(self.width, self.queries, slot_rounds)
        self.event_norm = nn.LayerNorm(self.width)
        self.event_head = MLP(self.width, self.width, self.width, 2)
        self.gate = GatedFusion(self.spec)
        self.decoder = EventDecoder(self.spec, self.decoder_layers)
        init_xavier(self.slot_attention, self.gate)
        _zero_output(self.event_head)

    def encode(self, pairs: Pairs) -> Encoded:
        encoded, video = super().encode(pairs), pairs.video
        placed = video.values + encoded.extras["positions"][:, : video.mask.shape[1]]
        encoded.extras["events"] = self.slot_attention(video.with_values(placed))
        encoded.extras["sentence"] = pairs.text.padded_with(-torch.inf).amax(1, keepdim=True)
        return encoded

    def propose(self, encoded: Encoded) -> Proposals:
        extras = encoded.extras
        anchors = self.event_head(extras["events"]).float().sigmoid()
        gate = partial(self.gate, sentence=extras["sentence"])
        return self.decoder(extras["memory"], extras["positions"], anchors, extras["events"], gate)

    def head_losses(
        self, batch: Batch, projected: Pairs, encoded: Encoded, moments: Moments
    ) -> dict[str, Tensor]:
        events = self.event_head(self.event_norm(encoded.extras["events"])).float().sigmoid()
        span, giou, _ = self.set_loss.regress(
            events[None], pseudo_events(tokens_of(batch, "clips"))
        )
        return super().head_losses(batch, projected, encoded, moments) | {
            "loss_event_span": self.event_weight * span[0],
            "loss_event_giou": self.event_weight * giou[0],
        }
