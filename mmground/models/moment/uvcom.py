"""UVCOM (Xiao et al., CVPR 2024)."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmground.models.base import Batch
from mmground.models.layers.anchor_decoder import AnchorDecoder
from mmground.models.layers.encoder import CrossEncoder
from mmground.models.layers.linear import MLP, Linear, init_xavier
from mmground.models.layers.position import clip_positions
from mmground.models.layers.saliency import SaliencyHead
from mmground.models.layers.slots import EqualSlots
from mmground.models.layers.summary import SummaryEncoder
from mmground.models.layers.tokens import Tokens, masked_mean
from mmground.models.losses.spans import to_start_end
from mmground.models.moment.anchor_detr import AnchorDetrRetriever
from mmground.models.moment.detr import target_spans
from mmground.models.moment.steps import Encoded, Moments, Pairs
from mmground.registry import MODELS

_KERNEL_WIDTH = 1.2
_WALK_SHARPNESS = 5.0
_WALK_WEIGHT = 0.5


def _unit(vectors: Tensor) -> Tensor:
    return F.normalize(vectors, dim=-1)


def _row_shares(weights: Tensor) -> Tensor:
    return weights / (weights.sum(-1, keepdim=True) + 1e-9)


def cluster(centres: Tensor, tokens: Tokens, rounds: int) -> Tensor:
    """Move (K, D) centres to (B, K, D) by expectation-maximisation with a Gaussian kernel."""
    # Between unit vectors, the squared distance is a constant less twice the product.
    directions = _unit(tokens.values).mT / _KERNEL_WIDTH**2
    for _ in range(rounds):
        membership = (_unit(centres) @ directions).softmax(1) * tokens.mask[:, None]
        centres = _row_shares(membership) @ tokens.values
    return centres


def random_walk(clips: Tokens, phrases: Tensor) -> Tensor:
    """Spread (B, K, D) phrases over the clips. The affinity has rank K and is never formed."""
    links = (_unit(phrases) @ _unit(clips.values).mT * _WALK_SHARPNESS).softmax(1)
    links = links * clips.mask[:, None]
    reached = clips.values + links.mT @ (_WALK_WEIGHT * phrases)
    returned = links.mT @ (_WALK_WEIGHT**2 * _row_shares(links) @ reached)
    return (1 - _WALK_WEIGHT) * (reached - returned)


class LocalContext(nn.Module):
    """Adds to each clip a linear function of it and its two neighbours."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.before, self.after = Linear(width, width), Linear(width, width)
        self.convolution = nn.Conv1d(width, width, 3, padding=1)

    def forward(self, clips: Tokens) -> Tokens:
        inputs = clips.with_values(self.before(clips.values)).zero_padded()
        return clips.with_values(clips.values + self.after(self.convolution(inputs.mT).mT))


class RefinedAnchorDecoder(AnchorDecoder):
    proposes_from_refined = True


@MODELS.register_module()
class UVCOM(AnchorDetrRetriever):
    """Clusters clips and words, relates them by a random walk, and aligns them by contrast.

    Args:
        clip_centres, word_centres: How many clusters each has.
        rounds: Of clustering.
        head_width: Of the hidden layers in the slot update and the alignment heads.
    """

    decoder_type = RefinedAnchorDecoder

    def __init__(
        self,
        clip_centres: int = 30,
        word_centres: int = 5,
        rounds: int = 5,
        head_width: int = 1024,
        alignment_weight: float = 1.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.rounds, self.alignment_weight = rounds, alignment_weight
        width, hidden = self.width, (head_width, head_width)
        self.cross_encoder = CrossEncoder(self.spec, self.encoder_layers)
        self.word_encoder = CrossEncoder(self.spec, self.encoder_layers)
        self.clip_centres = nn.Parameter(nn.init.xavier_uniform_(torch.empty(clip_centres, width)))
        self.word_centres = nn.Parameter(nn.init.xavier_uniform_(torch.empty(word_centres, width)))
        self.local_context = LocalContext(width)
        self.encoder = SummaryEncoder(self.spec, self.encoder_layers)
        self.saliency_head = SaliencyHead(width)
        self.sentence_head = nn.Sequential(Linear(width, width), nn.LayerNorm(width))
        self.slot_attention = EqualSlots(width, hidden, rounds=5)
        self.query_content = nn.Parameter(nn.init.xavier_uniform_(torch.empty(self.queries, width)))
        self.align_video, self.align_text = (MLP(width, *hidden, width) for _ in range(2))
        init_xavier(self.cross_encoder, self.word_encoder, self.local_context, self.encoder.layers)
        init_xavier(self.sentence_head, self.slot_attention, self.align_video, self.align_text)

    def encode(self, pairs: Pairs) -> Encoded:
        video, text = pairs.video, pairs.text
        positions = clip_positions(video.mask, self.width)
        clips = video.with_values(
            self.cross_encoder(video.values, text, positions, mask=video.mask)
        )
        words = text.with_values(
            self.word_encoder(text.values, video, source_positions=positions, mask=text.mask)
        )

        phrases = cluster(self.word_centres, words, self.rounds)
        scenes = cluster(self.clip_centres, clips, self.rounds)
        best = (_unit(scenes) @ _unit(phrases).mT).mean(-1).argmax(1)
        scene = scenes.take_along_dim(best[:, None, None], 1)
        related = video.with_values(clips.values + random_walk(self.local_context(clips), phrases))

        summary, memory = self.encoder(scene, related, positions)
        extras = {"positions": positions, "words": words, "related": related, "summary": summary}
        return Encoded(video.with_values(memory), self.saliency_head(memory, summary), extras)

    def first_content(self, encoded: Encoded) -> Tensor:
        words = encoded.extras["words"]
        # Made here and not in ``encode``, because negative pairs do not need it.
        sentence = words.with_values(self.sentence_head(words.values).float()).mean()
        encoded.extras["sentence"] = sentence
        return self.slot_attention(encoded.clips, sentence)[:, None] + self.query_content

    def alignment_loss(self, batch: Batch, encoded: Encoded) -> Tensor:
        """Draws each sentence to its own video's summary, and to the clips of its first moment."""
        related = encoded.extras["related"]
        sentences = _unit(self.align_text(encoded.extras["sentence"]).float())
        matches = (_unit(self.align_video(encoded.extras["summary"])) @ sentences.T).float()
        own = torch.arange(len(matches), device=matches.device)
        videos = (F.cross_entropy(matches, own) + F.cross_entropy(matches.T, own)) / 2

        clips = related.apply(self.align_video).float()
        scores = (clips * sentences[:, None]).sum(-1) / clips.norm(dim=-1).clamp(min=1e-12)
        surprise = scores.masked_fill(~related.mask, -torch.inf).logsumexp(1, keepdim=True) - scores
        moment = to_start_end(target_spans(batch).values[:, 0]) * related.lengths[:, None]
        start, end = moment.long().split(1, 1)
        times = torch.arange(scores.shape[1], device=scores.device)
        return (
            videos + masked_mean(surprise * ((start <= times) & (times < end)), related.mask)
        ) / 2

    def head_losses(
        self, batch: Batch, projected: Pairs, encoded: Encoded, moments: Moments
    ) -> dict[str, Tensor]:
        losses = super().head_losses(batch, projected, encoded, moments)
        return losses | {"loss_align": self.alignment_weight * self.alignment_loss(batch, encoded)}
