"""The projection of frozen features into a model's width."""

from torch import nn

from mmground.models.layers.dropout import Dropout
from mmground.models.layers.linear import Linear


def input_projection(in_width: int, width: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(
        nn.LayerNorm(in_width),
        Dropout(dropout),
        Linear(in_width, width),
        nn.ReLU(),
        nn.LayerNorm(width),
        Dropout(dropout),
        Linear(width, width),
    )
