"""Comparing frozen clip and sentence features in their joint image-text space."""

import torch.nn.functional as F
from torch import Tensor

from mmground.errors import UserError


def joint_part(clips: Tensor, width: int, offset: int) -> Tensor:
    """The ``width`` values of each clip, from ``offset`` on, that an image-text model made."""
    if not 0 <= offset <= clips.shape[-1] - width:
        raise UserError(
            f"Sentences have {width} values, but the clips, with {clips.shape[-1]}, do not have as "
            f"many from joint_offset={offset} on. Set joint_offset to where their CLIP part "
            "starts, or to None if they have none."
        )
    return F.normalize(clips[..., offset : offset + width], dim=-1)


def cosines(clips: Tensor, sentence: Tensor) -> Tensor:
    """(B, T, D) unit vectors and (B, D) to (B, T). Autocast would round their differences away."""
    return (clips * F.normalize(sentence, dim=-1)[:, None]).sum(-1)
