"""STPro's temporal referral module, after CNM (Zheng et al., AAAI 2022)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmground.models.base import Batch
from mmground.models.layers.block import LayerSpec
from mmground.models.tube.mask_generator import MaskGenerator
from mmground.models.tube.reconstructor import Reconstructor
from mmground.models.tube.similarity_prior import SimilarityPrior
from mmground.registry import MODELS

_NARROWEST_MASK = 0.1


def gaussian_mask(center: Tensor, width: Tensor, count: int, alpha: float) -> Tensor:
    """(B, count) weights of equal clips, from a (B,) centre and width as shares of the video."""
    times = (torch.arange(count, device=center.device) + 0.5) / count
    distance = (times - center[:, None]) / width[:, None].clamp(min=_NARROWEST_MASK)
    return torch.exp(-alpha * distance**2)


@MODELS.register_module()
class TemporalReferral(nn.Module):
    """Finds the interval from which a sentence's hidden words are easiest to reconstruct.

    It takes a fixed number of clips, as ``ResampleClips`` gives.

    Args:
        vocab_size: Words rarer than the first ``vocab_size - 1`` share one class.
        alpha: The steepness of the Gaussian mask.
        max_width: The widest interval, as a share of the video.
        margins: By how much the mask should beat the whole video, and its own complement.
        center_clips: Subtract the video's mean feature, leaving what changes within it.
        similarity_weight: Above 0, a clip's rating starts from this times a SimilarityPrior. The
            clips and the pooled ``sentence`` must then share a space.
    """

    def __init__(
        self,
        clip_dim: int,
        word_dim: int,
        vocab_size: int,
        width: int = 256,
        heads: int = 4,
        layers: int = 3,
        dropout: float = 0.1,
        alpha: float = 5.0,
        max_width: float = 1.0,
        margins: tuple[float, float] = (0.1, 0.15),
        center_clips: bool = False,
        similarity_weight: float = 0.0,
    ) -> None:
        super().__init__()
        self.widths = {"clips": clip_dim, "words": word_dim}
        if similarity_weight:
            self.widths["sentence"] = clip_dim
        self.alpha, self.max_width, self.margins = alpha, max_width, margins
        self.center_clips, self.similarity_weight = center_clips, similarity_weight
        self.margin_scale = 1.0
        shape = (clip_dim, word_dim, LayerSpec(width, heads, 2 * width, dropout), layers)
        self.generator = MaskGenerator(*shape)
        self.reconstructor = Reconstructor(*shape, vocab_size)
        self.prior = SimilarityPrior(clip_dim) if similarity_weight else None

    def _inputs(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        clips, words = batch["clips"], batch["words"]
        if self.center_clips:
            clips = clips - clips.mean(dim=1, keepdim=True)
        clips, words = F.layer_norm(clips, clips.shape[2:]), F.layer_norm(words, words.shape[2:])
        return clips, words, batch["words_mask"]

    def _propose(self, batch: Batch, inputs: tuple[Tensor, ...]) -> tuple[Tensor, Tensor]:
        prior = self.prior(batch) if self.prior else torch.zeros_like(batch["clips"][..., 0])
        center, width = self.generator(*inputs, self.similarity_weight * prior)
        return center, width * self.max_width

    def locate(self, batch: Batch) -> Tensor:
        """(B, 2) start and end, in seconds of the whole video."""
        center, width = self._propose(batch, self._inputs(batch))
        shares = torch.stack([center - width / 2, center + width / 2], dim=1).clamp(0, 1)
        return batch["offset"][:, None] + shares * batch["duration"][:, None]

    def reconstruction_error(self, batch: Batch) -> Tensor:
        """(B,) loss of reconstructing each sentence from its own mask."""
        inputs = self._inputs(batch)
        mask = gaussian_mask(*self._propose(batch, inputs), inputs[0].shape[1], self.alpha)
        return self.reconstructor(*inputs, batch["hidden"], batch["word_ids"], mask[None])[0]

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        """Reconstruction trains the reconstructor alone, and the margins the generator alone.

        CNM gets this from two passes with an optimiser each. One pass is enough, because the
        margins' gradient at a sample's mask is its reconstruction gradient times the number of
        margins that the sample misses.
        """
        inputs = self._inputs(batch)
        center, width = self._propose(batch, inputs)
        mask = gaussian_mask(center, width, inputs[0].shape[1], self.alpha)
        arguments = (*inputs, batch["hidden"], batch["word_ids"])

        own_mask = mask.clone()
        inside, whole = self.reconstructor(
            *arguments, torch.stack([own_mask, torch.ones_like(mask)])
        )
        frozen = {name: value.detach() for name, value in self.reconstructor.named_parameters()}
        (outside,) = torch.func.functional_call(
            self.reconstructor, frozen, (*arguments, 1 - mask[None])
        )

        rivals = zip((whole.detach(), outside), self.margins, strict=True)
        shortfall = torch.stack(
            [inside.detach() - rival + margin * self.margin_scale for rival, margin in rivals]
        ).relu()
        missed = (shortfall > 0).sum(dim=0)
        if own_mask.requires_grad:
            own_mask.register_hook(lambda gradient: gradient * missed[:, None])
        return {
            "loss_reconstruct": (inside + whole).mean(),
            "loss_margin": shortfall.sum(dim=0).mean(),
            "center_spread": center.detach().std(correction=0),
            "width": width.detach().mean(),
        } | ({"loss_prior": self.prior.loss(batch)} if self.prior else {})
