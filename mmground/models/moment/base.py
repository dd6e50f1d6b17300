"""The four steps of every moment retriever."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from mmground.models.base import Batch, GroundingModel
from mmground.models.layers.tokens import Tokens
from mmground.models.moment.plugin import Plugin
from mmground.models.moment.postprocess import fit_windows, rank_windows
from mmground.models.moment.steps import Encoded, Moments, Pairs
from mmground.registry import MODELS
from mmground.structures.rows import Prediction, Row


def tokens_of(batch: Batch, name: str) -> Tokens:
    return Tokens(batch[name], batch[f"{name}_mask"])


def other_video_partners(rows: Sequence[Row], device: torch.device) -> Tensor | None:
    """For each sample, the next one round the batch that shows another video; None if none does."""
    videos = np.array([row.vid for row in rows])
    samples = np.arange(len(rows))
    following = (samples[:, None] + samples) % len(rows)
    differs = videos[following] != videos[:, None]
    if not differs.any():
        return None
    return torch.from_numpy(following[samples, differs.argmax(1)]).to(device, non_blocking=True)


def _numpy(values: Tensor) -> np.ndarray:
    return values.detach().cpu().double().numpy()


class MomentRetriever(GroundingModel):
    """Finds when a sentence happens: project, fuse, encode, decode.

    A subclass writes ``project_video``, ``project_text``, ``encode``, ``decode`` and
    ``head_losses``. The fuse step belongs to the plug-in.

    Args:
        clip_width: Of the stored clip features, all folders joined.
        token_width: Of the text encoder's tokens.
        width: Of the projected video and text, and of the encoder's output.
        plugin: The config of a ``Plugin``.
        round_to_clips: Round predicted times to multiples of the clip length.
        nms_iou: Leave out a window that overlaps a better one by more than this.
        max_windows: The most windows in a prediction.
    """

    def __init__(
        self,
        clip_width: int,
        token_width: int,
        width: int = 256,
        plugin: dict | None = None,
        round_to_clips: bool = False,
        nms_iou: float | None = None,
        max_windows: int | None = None,
    ) -> None:
        super().__init__()
        self.clip_width, self.token_width, self.width = clip_width, token_width, width
        self.round_to_clips, self.nms_iou, self.max_windows = round_to_clips, nms_iou, max_windows
        self.plugin: Plugin = MODELS.build({**plugin, "width": width}) if plugin else Plugin()

    def feature_widths(self) -> dict[str, int]:
        texts = dict.fromkeys(("tokens", *self.plugin.text_names), self.token_width)
        return {"clips": self.clip_width, **texts}

    def project_video(self, clips: Tokens) -> Tensor:
        """(B, T, clip_width) to (B, T, width)."""
        raise NotImplementedError

    def project_text(self, tokens: Tokens) -> Tensor:
        """(B, L, token_width) to (B, L, width)."""
        raise NotImplementedError

    def project(self, batch: Batch) -> Pairs:
        def text(name: str) -> Tokens:
            tokens = tokens_of(batch, name)
            return tokens.with_values(self.project_text(tokens))

        clips = tokens_of(batch, "clips")
        others = {name: text(name) for name in self.plugin.text_names}
        return Pairs(clips.with_values(self._project_videos(clips)), text("tokens"), others)

    def _project_videos(self, clips: Tokens) -> Tensor:
        """Without dropout, neighbours on one video share the work. A GPU would wait to tell."""
        if self.training or not clips.values.is_cpu:
            return self.project_video(clips)
        samples = pairwise(zip(clips.values, clips.mask, strict=True))
        is_new = torch.tensor([True] + [not all(map(torch.equal, *pair)) for pair in samples])
        if is_new.all():
            return self.project_video(clips)
        return self.project_video(clips[is_new])[is_new.cumsum(0) - 1]

    def fuse(self, pairs: Pairs) -> Pairs:
        return self.plugin.fuse(pairs)

    def encode(self, pairs: Pairs) -> Encoded:
        raise NotImplementedError

    def decode(self, encoded: Encoded, batch: Batch) -> Moments:
        raise NotImplementedError

    def head_losses(
        self, batch: Batch, projected: Pairs, encoded: Encoded, moments: Moments
    ) -> dict[str, Tensor]:
        """The model's own losses. Negative pairs are made from ``projected``, before fusing."""
        raise NotImplementedError

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        projected = self.project(batch)
        encoded = self.encode(self.fuse(projected))
        losses = self.head_losses(batch, projected, encoded, self.decode(encoded, batch))
        return losses | self.plugin.loss(batch, projected, encoded.clips)

    def find_moments(self, batch: Batch) -> Moments:
        return self.decode(self.encode(self.fuse(self.project(batch))), batch)

    def predict(self, batch: Batch) -> list[Prediction]:
        moments = self.find_moments(batch)
        step = _numpy(batch["clip_seconds"]) if self.round_to_clips else None
        windows = fit_windows(_numpy(moments.windows), _numpy(batch["duration"]), step)
        windows += _numpy(batch["offset"])[:, None, None]
        ranked = rank_windows(windows, _numpy(moments.scores), self.nms_iou, self.max_windows)
        saliency = None if moments.saliency is None else _numpy(moments.saliency)
        lengths = batch["clips_mask"].sum(1).tolist()
        return [
            Prediction(row.qid, ranked[i], None if saliency is None else saliency[i, : lengths[i]])
            for i, row in enumerate(batch["row"])
        ]
