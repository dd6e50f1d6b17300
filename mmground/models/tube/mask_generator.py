"""The part of TRM that proposes an interval."""

import torch
from torch import Tensor, nn

from mmground.models.layers.block import LayerSpec
from mmground.models.tube.blocks import Blocks, projection, with_positions


class MaskGenerator(nn.Module):
    """Clips attend to the sentence and rate themselves; the centre is their weighted mean time."""

    def __init__(self, clip_dim: int, word_dim: int, spec: LayerSpec, layers: int) -> None:
        super().__init__()
        self.project_clips = projection(clip_dim, spec)
        self.project_words = projection(word_dim, spec)
        self.blocks = Blocks(spec, layers, cross=True)
        self.relevance = nn.Linear(spec.width, 1)
        self.width = nn.Linear(spec.width, 1)

    def forward(
        self, clips: Tensor, words: Tensor, words_mask: Tensor, prior: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The (B,) centre and width, from 0 to 1, for (B, T, D) clips and (B, N, E) words.

        The (B, T) ``prior`` is added to the clips' ratings.
        """
        states = self.blocks(
            with_positions(self.project_clips(clips)),
            context=with_positions(self.project_words(words)),
            context_weights=words_mask.float(),
        )
        weights = (self.relevance(states).float() + prior[..., None]).softmax(dim=1)
        times = (torch.arange(clips.shape[1], device=clips.device) + 0.5) / clips.shape[1]
        width = self.width((weights * states).sum(dim=1)).float().sigmoid()
        return weights[..., 0] @ times, width[:, 0]
