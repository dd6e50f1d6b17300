"""CG-DETR's losses on how clips, words and dummy tokens correlate."""

import torch
import torch.nn.functional as F
from torch import Tensor

from mmground.models.layers.tokens import Tokens, masked_mean


def probability_loss(probabilities: Tensor, wanted: Tensor) -> Tensor:
    """Binary cross-entropy of each element, at most 100."""
    with torch.autocast("cuda", enabled=False):  # Only there does autocast refuse it.
        # PyTorch aborts on NaN here. A diverged model still shows in the other losses.
        inputs = probabilities.float().nan_to_num().clamp(0, 1)
        return F.binary_cross_entropy(inputs, wanted.float(), reduction="none")


def orthogonality_loss(tokens: Tensor) -> Tensor:
    """The mean absolute cosine between (..., N, D) tokens, counting 0 for each with itself."""
    directions = F.normalize(tokens, dim=-1)
    others = 1 - torch.eye(tokens.shape[-2], device=tokens.device)
    return (directions @ directions.detach().mT * others).abs().mean()


def prototype_loss(moment: Tensor, rest: Tensor, sentence: Tensor, dummy: Tensor) -> Tensor:
    """Contrast (B, D) summaries: each moment goes with its own sentence, and with another's dummy.

    As in the reference, that other is the batch's first sample, or the second for the first.
    """
    moment, rest, sentence, dummy = F.normalize(
        torch.stack([moment, rest, sentence, dummy]), dim=-1
    )
    own = torch.arange(len(moment), device=moment.device)

    def contrast(text: Tensor, wanted: Tensor) -> Tensor:
        return F.cross_entropy(torch.cat([moment @ text.T, rest @ text.T], 1), wanted)

    return contrast(sentence, own) + contrast(dummy, (own == 0).long())


def distillation_loss(attention: Tensor, moment_clips: Tokens, words: Tokens) -> Tensor:
    """Pulls the moment's clips' (B, T, L) attention towards their likeness to the L words."""
    likeness = (moment_clips.values @ words.values.mT).detach().float()
    wanted = likeness.masked_fill(~words.mask[:, None], -torch.inf).softmax(-1)
    divergence = F.kl_div((attention + 1e-6).log(), wanted, reduction="none").sum(-1)
    return masked_mean(divergence / words.lengths[:, None], moment_clips.mask)
