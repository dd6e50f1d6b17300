"""CG-DETR (Moon et al., 2023)."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmground.models.base import Batch
from mmground.models.layers.attention import BareAttention
from mmground.models.layers.block import LayerSpec
from mmground.models.layers.encoder import CrossAttentionLayer, Encoder
from mmground.models.layers.linear import init_xavier
from mmground.models.layers.packing import UNPACKED, Packing
from mmground.models.layers.position import clip_positions
from mmground.models.layers.saliency import SaliencyHead
from mmground.models.layers.summary import SummaryEncoder
from mmground.models.layers.tokens import Tokens, masked_mean, prepend
from mmground.models.losses import correlation
from mmground.models.losses.saliency import margin_loss, rank_loss
from mmground.models.moment.anchor_detr import AnchorDetrRetriever
from mmground.models.moment.steps import Encoded, Moments, Pairs
from mmground.registry import MODELS


class AdaptiveLayer(CrossAttentionLayer):
    attention_type = BareAttention


class AdaptiveCrossEncoder(nn.Module):
    """Clips attend to words and dummies, and a dummy gives nothing back for its share."""

    def __init__(self, spec: LayerSpec, depth: int) -> None:
        super().__init__()
        self.layers: Any = nn.ModuleList(AdaptiveLayer(spec) for _ in range(depth))

    def forward(
        self, video: Tokens, positions: Tensor, dummies: Tensor, text: Tokens
    ) -> tuple[Tensor, Tensor]:
        """The clips, and their (B, T, dummies + L) attention, averaged over heads and layers."""
        keys, means, packing = text.prepend(dummies), [], Packing(video.mask)
        clips = packing.pack(video.values)
        for layer in self.layers:
            weights = layer.attention.weights(
                packing.unpack(clips) + positions, keys.values, keys.mask
            )
            read = layer.attention.mix(weights[..., dummies.shape[1] :], text.values, packing)
            clips = layer(clips, read, packing)
            means.append(weights.mean(1, dtype=torch.float32))
        return packing.unpack(clips), torch.stack(means).mean(0)

    def without_text(self, tokens: Tensor) -> Tensor:
        """The same layers with nothing to attend to."""
        for layer in self.layers:
            tokens = layer(tokens, layer.attention.out_proj.bias.expand_as(tokens), UNPACKED)
        return tokens


@MODELS.register_module()
class CGDETR(AnchorDetrRetriever):
    """QD-DETR in which dummy tokens take the attention of clips that the sentence is not about.

    Args:
        prompts, chosen_prompts: The saliency token is the video's mean plus its best few prompts.
        attention_weight: Of the saliency losses on the words' share of the attention.
        distill_weight: Of the distillation loss and of the orthogonality loss.
    """

    drop_path = True

    def __init__(
        self,
        dummies: int = 45,
        prompts: int = 10,
        chosen_prompts: int = 2,
        cross_layers: int = 2,
        dummy_layers: int = 2,
        sentence_layers: int = 1,
        moment_layers: int = 1,
        attention_weight: float = 1.0,
        alignment_weight: float = 1.0,
        distill_weight: float = 1.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.chosen_prompts, self.attention_weight = chosen_prompts, attention_weight
        self.alignment_weight, self.distill_weight = alignment_weight, distill_weight

        def learned(count: int) -> nn.Parameter:
            return nn.Parameter(torch.randn(count, self.width))

        self.modalities = nn.Parameter(0.02 * torch.randn(2, self.width))
        self.dummy_tokens, self.dummy_positions = learned(dummies), learned(dummies)
        self.dummy_encoder = Encoder(self.spec, dummy_layers)
        self.cross_encoder = AdaptiveCrossEncoder(self.spec, cross_layers)
        self.prompts = learned(prompts)
        self.encoder = SummaryEncoder(self.spec, self.encoder_layers)
        self.saliency_head = SaliencyHead(self.width)
        self.sentence_token = learned(1)
        self.sentence_encoder = SummaryEncoder(self.spec, sentence_layers)
        self.moment_token, self.moment_position = learned(1), learned(1)
        self.moment_encoder = Encoder(self.spec, moment_layers)
        init_xavier(self.cross_encoder, self.encoder.layers, self.moment_encoder)

    def _tagged(self, pairs: Pairs) -> tuple[Tokens, Tokens]:
        video, text = pairs.video, pairs.text
        return (
            video.with_values(video.values + self.modalities[1]),
            text.with_values(text.values + self.modalities[0]),
        )

    def _saliency_token(self, video: Tokens, relevance: Tensor) -> Tensor:
        context = video.mean().detach()[:, None]
        likeness = F.normalize(video.values - context, dim=-1) @ F.normalize(self.prompts, dim=-1).T
        shares = F.normalize(relevance.detach() * video.mask, p=1, dim=1, eps=1e-30)
        votes, chosen = (likeness.softmax(-1) * shares[..., None]).sum(1).topk(self.chosen_prompts)
        return self.cross_encoder.without_text(context + votes[:, None] @ self.prompts[chosen])

    def _encode(self, video: Tokens, text: Tokens, dummies: Tensor, positions: Tensor) -> Encoded:
        clips, attention = self.cross_encoder(
            video, positions, dummies + self.dummy_positions, text
        )
        relevance = attention[..., dummies.shape[1] :].sum(-1).clamp(max=1)
        token = self._saliency_token(video, relevance)
        summary, clips = self.encoder(token, video.with_values(clips), positions)
        clips = clips + summary[:, None]
        extras = {"video": video, "text": text, "dummies": dummies, "positions": positions}
        extras |= {"attention": attention, "relevance": relevance}
        return Encoded(video.with_values(clips), self.saliency_head(clips, summary), extras)

    def encode(self, pairs: Pairs) -> Encoded:
        video, text = self._tagged(pairs)
        positions = F.pad(self.dummy_positions, (0, 0, 0, text.mask.shape[1]))
        dummies = self.dummy_encoder(text.prepend(self.dummy_tokens), positions)
        dummies = dummies[:, : len(self.dummy_tokens)]
        return self._encode(video, text, dummies, clip_positions(video.mask, self.width))

    def encode_negatives(self, pairs: Pairs, positives: Encoded, partners: Tensor) -> Encoded:
        dummies, positions = positives.extras["dummies"][partners], positives.extras["positions"]
        return self._encode(*self._tagged(pairs), dummies, positions)

    def contrast_loss(
        self, batch: Batch, saliency: Tensor, encoded: Encoded, negatives: Encoded | None
    ) -> Tensor:
        """Adds the same losses on each clip's attention to words, and a cross-entropy."""
        ratings, mask, relevance = (
            batch["saliency"],
            encoded.clips.mask,
            encoded.extras["relevance"],
        )
        rivals = None if negatives is None else negatives.extras["relevance"]
        loss = margin_loss(relevance, batch["saliency_pairs"], self.saliency_margin)
        loss += rank_loss(relevance, rivals, ratings, mask)
        loss += masked_mean(correlation.probability_loss(relevance, ratings > 0), mask)
        if rivals is not None:
            wrong = correlation.probability_loss(rivals, torch.zeros_like(rivals))
            loss += (wrong * mask).sum(1).mean()
        on_scores = super().contrast_loss(batch, saliency, encoded, negatives)
        return on_scores + self.attention_weight * loss

    def _encode_parts(self, video: Tokens, positions: Tensor, inside: Tensor) -> Tensor:
        """(B, 2 + T, D): a summary of the moment, one of the rest, and the clips.

        The two parts do not see each other, so one masked pass serves for both.
        """
        tokens = video.prepend(self.moment_token.expand(2, -1))
        part = F.pad(F.pad(inside, (1, 0), value=False), (1, 0), value=True)
        visible = (part[:, :, None] == part[:, None]) & tokens.mask[:, None]
        positions = prepend(self.moment_position.expand(2, -1), positions)
        return self.moment_encoder(tokens, positions, visible)

    def head_losses(
        self, batch: Batch, projected: Pairs, encoded: Encoded, moments: Moments
    ) -> dict[str, Tensor]:
        extras, inside = encoded.extras, batch["saliency"] > 0
        video, text, dummies = extras["video"], extras["text"], extras["dummies"]
        parts = self._encode_parts(video, extras["positions"], inside)
        moment, rest, clips = parts[:, 0], parts[:, 1], parts[:, 2:]
        sentence, words = self.sentence_encoder(
            self.sentence_token, text, torch.zeros_like(text.values)
        )
        dummy, dummy_words = self.sentence_encoder(
            self.sentence_token,
            Tokens(dummies, text.mask.new_ones(dummies.shape[:2])),
            self.dummy_positions.expand_as(dummies),
        )
        belongs = (clips * moment[:, None]).sum(-1).sigmoid()
        align = masked_mean(correlation.probability_loss(belongs, inside), video.mask)
        align += correlation.prototype_loss(moment, rest, sentence, dummy)
        keys = text.with_values(words).prepend(dummy_words)
        distill = correlation.distillation_loss(extras["attention"], Tokens(clips, inside), keys)
        apart = correlation.orthogonality_loss(dummies) + correlation.orthogonality_loss(
            self.prompts
        )
        return super().head_losses(batch, projected, encoded, moments) | {
            "loss_align": self.alignment_weight * align,
            "loss_distill": self.distill_weight * distill,
            "loss_orthogonal": self.distill_weight * apart,
        }
