"""A padded batch of sequences."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from mmground.models.layers.packing import Packing


@dataclass(frozen=True)
class Tokens:
    """(B, L, D) values and a (B, L) mask, True where real. Padding may hold any finite value."""

    values: Tensor
    mask: Tensor

    def __getitem__(self, samples: Tensor) -> "Tokens":
        return Tokens(self.values[samples], self.mask[samples])

    @property
    def lengths(self) -> Tensor:
        return self.mask.sum(1)

    def with_values(self, values: Tensor) -> "Tokens":
        return Tokens(values, self.mask)

    def apply(self, layer: Callable[[Tensor], Tensor]) -> Tensor:
        """(B, L, E) from a layer that treats each token alone, and so need not see the padding."""
        packing = Packing(self.mask)
        return packing.unpack(layer(packing.pack(self.values)))

    def zero_padded(self) -> Tensor:
        return self.values * self.mask[..., None].to(self.values.dtype)

    def padded_with(self, value: float) -> Tensor:
        return self.values.masked_fill(~self.mask[..., None], value)

    def mean(self) -> Tensor:
        """(B, D) mean of the real tokens."""
        return self.zero_padded().sum(1) / self.lengths[:, None]

    def join(self, other: "Tokens") -> "Tokens":
        """This sequence, then ``other``. Padding may end up in the middle."""
        return Tokens(
            torch.cat([self.values, other.values], 1), torch.cat([self.mask, other.mask], 1)
        )

    def prepend(self, prefix: Tensor) -> "Tokens":
        """Put real tokens in front: (N, D) for every sample, or (B, N, D)."""
        return Tokens(
            prepend(prefix, self.values), F.pad(self.mask, (prefix.shape[-2], 0), value=True)
        )


def prepend(prefix: Tensor, values: Tensor) -> Tensor:
    """(N, D) or (B, N, D) in front of (B, L, D)."""
    return torch.cat([prefix.expand(len(values), -1, -1), values], 1)


def masked_mean(values: Tensor, mask: Tensor, dim: int | tuple[int, ...] | None = None) -> Tensor:
    """The mean of ``values`` where ``mask`` is True, and 0 where it never is."""
    return (values * mask).sum(dim) / mask.sum(dim).clamp(min=1)
