"""Rating clips against a summary of their video."""

from torch import Tensor, nn

from mmground.models.layers.linear import Linear


class SaliencyHead(nn.Module):
    """The scaled product of each projected clip and the projected summary."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.clip = Linear(width, width)
        self.summary = Linear(width, width)

    def forward(self, clips: Tensor, summary: Tensor) -> Tensor:
        """(B, T, D) and (B, D) to (B, T)."""
        summary = self.summary(summary) * summary.shape[-1] ** -0.5
        # The clips' projection is moved onto the summary, so it runs once a video.
        scores = (clips * (summary @ self.clip.weight)[:, None]).sum(-1)
        return scores.float() + (summary * self.clip.bias).sum(-1, keepdim=True)
