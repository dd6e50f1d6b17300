"""The part of TRM that rebuilds a sentence from weighted clips (STPro, equation 1)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmground.models.layers.block import LayerSpec
from mmground.models.layers.linear import Linear
from mmground.models.tube.blocks import Blocks, projection, with_positions

_LABEL_SMOOTHING = 0.1


class Reconstructor(nn.Module):
    """Predicts each word from the words before it, some of them hidden, and from the clips."""

    def __init__(
        self,
        clip_dim: int,
        word_dim: int,
        spec: LayerSpec,
        layers: int,
        vocab_size: int,
    ) -> None:
        super().__init__()
        self.project_clips = projection(clip_dim, spec)
        self.project_words = projection(word_dim, spec)
        self.start = nn.Parameter(torch.zeros(spec.width))
        self.blank = nn.Parameter(torch.zeros(spec.width))
        self.encoder = Blocks(spec, layers, causal=True)
        self.decoder = Blocks(spec, layers, causal=True, cross=True)
        self.classify = Linear(spec.width, vocab_size)

    def forward(
        self,
        clips: Tensor,
        words: Tensor,
        words_mask: Tensor,
        hidden: Tensor,
        word_ids: Tensor,
        masks: Tensor,
    ) -> Tensor:
        """The (M, B) mean loss over each sentence's words, under each of M (B, T) clip masks."""
        count, weights = len(masks), masks.flatten(0, 1)
        memory = self.encoder(self.project_clips(clips).repeat(count, 1, 1), weights)
        known = torch.where(hidden[..., None], self.blank, self.project_words(words))
        earlier = torch.cat([self.start.expand(len(known), 1, -1), known[:, :-1]], dim=1)
        states = self.decoder(with_positions(earlier).repeat(count, 1, 1), None, memory, weights)
        targets = word_ids.clamp(max=self.classify.out_features - 1).repeat(count, 1)
        losses = F.cross_entropy(
            self.classify(states).flatten(0, 1).float(),
            targets.flatten(),
            reduction="none",
            label_smoothing=_LABEL_SMOOTHING,
        ).view(count, *words_mask.shape)
        return (losses * words_mask).sum(dim=2) / words_mask.sum(dim=1)
