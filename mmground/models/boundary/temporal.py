"""Query-guided temporal modelling: equation 4."""

from torch import Tensor, nn

from mmground.errors import UserError
from mmground.models.layers.attention import Attention
from mmground.models.layers.dropout import Dropout
from mmground.models.layers.tokens import Tokens


class GuidedTemporalModel(nn.Module):
    """Clips attend to the start, the query and the end, each alone and all three joined.

    One residual connection goes round the weighted sum and the branches start at zero, so the base
    model first sees the clips that it would see without them.

    Args:
        global_weight, local_weight: The paper's a and b. At 0 those branches are not built.
    """

    def __init__(
        self,
        width: int,
        global_weight: float = 1.0,
        local_weight: float = 1.0,
        heads: int = 8,
        dropout: float = 0.1,
    ) -> None:
        super().__init__()
        if width % heads:
            raise UserError(
                f"The plug-in's temporal.heads, {heads}, must divide the width {width}."
            )
        self.weights = {"joined": global_weight} | dict.fromkeys(
            ("start", "query", "end"), local_weight
        )
        self.branches = nn.ModuleDict()
        for name in filter(self.weights.get, self.weights):
            self.branches[name] = branch = Attention(width, heads, dropout=0.0)
            nn.init.zeros_(branch.out_proj.weight)
        self.dropout = Dropout(dropout)

    def forward(
        self, clips: Tensor, start: Tokens, query: Tokens, end: Tokens
    ) -> tuple[Tensor, Tokens]:
        """The enhanced (B, T, D) clips, and the joined texts."""
        joined = start.join(query).join(end)
        texts = {"joined": joined, "start": start, "query": query, "end": end}
        enhanced = clips
        for name, branch in self.branches.items():
            text = texts[name]
            read = branch(clips, text.values, text.values, text.mask)
            enhanced = enhanced.add(self.dropout(read), alpha=self.weights[name])
        return enhanced, joined
