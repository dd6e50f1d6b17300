"""Slot attention (Locatello et al., 2020) without the recurrent unit, as EaTR and UVCOM have it."""

import torch
from torch import Tensor, nn

from mmground.models.layers.linear import MLP, Linear
from mmground.models.layers.tokens import Tokens


class SlotUpdater(nn.Module):
    def __init__(self, width: int, hidden_widths: tuple[int, ...], rounds: int) -> None:
        super().__init__()
        self.rounds = rounds
        self.norm_inputs, self.norm_mlp, self.norm_out = (nn.LayerNorm(width) for _ in range(3))
        self.project_v = Linear(width, width)
        self.mlp = MLP(width, *hidden_widths, width)

    def update(self, slots: Tensor, read: Tensor) -> Tensor:
        slots = slots + read
        return slots + self.mlp(self.norm_mlp(slots))


class SlotAttention(SlotUpdater):
    """Learned slots compete for the clips."""

    def __init__(self, width: int, slots: int, rounds: int) -> None:
        super().__init__(width, (width,), rounds)
        self.slots = nn.Parameter(torch.randn(slots, width))
        self.norm_slots = nn.LayerNorm(width)
        self.project_q, self.project_k = Linear(width, width), Linear(width, width)

    def forward(self, clips: Tokens) -> Tensor:
        """(B, slots, D)."""
        inputs = self.norm_inputs(clips.values)
        key, value, slots = self.project_k(inputs), self.project_v(inputs), self.slots[None]
        for _ in range(self.rounds):
            query = self.project_q(self.norm_slots(slots)) * key.shape[-1] ** -0.5
            shares = (query @ key.mT).softmax(1) * clips.mask[:, None]
            slots = self.update(slots, shares / (shares.sum(-1, keepdim=True) + 1e-8) @ value)
        return self.norm_out(slots)


class EqualSlots(SlotUpdater):
    """Slot attention whose slots all start from one vector.

    Equal slots win equal shares of every clip, so each reads the clips' mean and they stay equal.
    One of them is computed; queries and keys would change neither it nor any gradient.
    """

    def forward(self, clips: Tokens, start: Tensor) -> Tensor:
        """(B, D), from a (B, D) start."""
        read = self.project_v(clips.with_values(self.norm_inputs(clips.values)).mean())
        for _ in range(self.rounds):
            start = self.update(start, read)
        return self.norm_out(start)
