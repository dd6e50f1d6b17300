"""A first rating of clips, for video and text features that share a space."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmground.models.base import Batch

_WAVES = 3


class SimilarityPrior(nn.Module):
    """The sentence's similarity to each clip, plus where such sentences usually match.

    One video's similarities are noisy. Their slow trend over many videos, which needs no labels,
    says whether a sentence tends to come early or late.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.trend = nn.Linear(width, _WAVES)
        for parameter in self.trend.parameters():
            nn.init.zeros_(parameter)

    def _parts(self, batch: Batch) -> tuple[Tensor, Tensor]:
        clips, sentence = batch["clips"], F.normalize(batch["sentence"], dim=-1)
        count = clips.shape[1]
        similarity = F.layer_norm((clips * sentence[:, None]).sum(dim=2), (count,), eps=1e-10)
        times = (torch.arange(count, device=clips.device) + 0.5) / count
        waves = torch.arange(1, _WAVES + 1, device=clips.device)[:, None]
        return similarity, (self.trend(sentence) @ torch.cos(torch.pi * waves * times)).float()

    def forward(self, batch: Batch) -> Tensor:
        """(B, T), in standard deviations of the video's similarities."""
        similarity, usual = self._parts(batch)
        return similarity + usual.detach()

    def loss(self, batch: Batch) -> Tensor:
        return F.mse_loss(*self._parts(batch))
