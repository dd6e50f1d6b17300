"""STPro's spatial referral module (equations 2 and 3)."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from mmground.models.base import Batch
from mmground.models.tube.query_encoder import QueryEncoder
from mmground.registry import MODELS
from mmground.structures.tubelets import Tubelet


def contrastive_loss(similarity: Tensor, same_video: Tensor, negatives: int) -> Tensor:
    """Equation 2, with each sentence's best own tubelet as its positive.

    Args:
        similarity: (B, B, K) logits of sentence i and tubelet k of sample j; -inf for padding.
        same_video: (B, B) bool. Such pairs give no negatives.
        negatives: How many of the top tubelets of each other video are negatives.
    """
    top = similarity.topk(min(negatives, similarity.shape[2]), dim=2).values
    positive = top[:, :, 0].diagonal()
    others = top.masked_fill(same_video[..., None], -torch.inf).flatten(1)
    return (torch.cat([positive[:, None], others], dim=1).logsumexp(dim=1) - positive).mean()


@MODELS.register_module()
class SpatialReferral(nn.Module):
    """Scores a tubelet by the mean cosine between the query and ``samples`` of its boxes.

    Args:
        confidence_weight: The power of the detector's confidence in a tubelet's odds. It keeps
            training from settling on the junk that a low threshold lets through.
    """

    def __init__(
        self,
        box_dim: int,
        word_dim: int,
        width: int = 512,
        heads: int = 8,
        dropout: float = 0.1,
        samples: int = 32,
        temperature: float = 0.1,
        negatives: int = 2,
        confidence_weight: float = 0.0,
    ) -> None:
        super().__init__()
        self.widths = {"tubelets": box_dim, "subject_words": word_dim}
        self.samples, self.temperature, self.negatives = samples, temperature, negatives
        self.confidence_weight = confidence_weight
        self.query_encoder = QueryEncoder(word_dim, width, heads, dropout)
        self.project = nn.Sequential(nn.LayerNorm(box_dim), nn.Linear(box_dim, width))

    def _on_device(self, values: np.ndarray) -> Tensor:
        """A blocking copy would make the host wait for all that the GPU has yet to do."""
        return torch.from_numpy(values).to(next(self.parameters()).device, non_blocking=True)

    def embed_queries(self, batch: Batch) -> Tensor:
        """(B, width), of unit length."""
        queries = self.query_encoder(batch["subject_words"], batch["subject_words_mask"])
        return F.normalize(queries, dim=-1)

    def embed_boxes(self, features: np.ndarray) -> Tensor:
        """(..., box_dim) to (..., width), of unit length."""
        return F.normalize(self.project(self._on_device(features)), dim=-1)

    def embed_tubelets(self, tubelets: Sequence[Tubelet]) -> Tensor:
        """(K, width) means of unit vectors, so that a dot product is equation 3's mean cosine."""
        features = np.stack([tubelet.sample_features(self.samples) for tubelet in tubelets])
        return self.embed_boxes(features).mean(dim=1)

    def bonus(self, confidences: np.ndarray | list[float]) -> np.ndarray:
        """What the detector's confidences add to cosines."""
        return self.confidence_weight * self.temperature * np.log(np.maximum(confidences, 1e-6))

    def score(self, tubelets: Sequence[Tubelet], queries: Tensor) -> Tensor:
        """(K, B) scores of tubelets for (B, width) queries."""
        cosines = (self.embed_tubelets(tubelets) @ queries.T).float()
        bonus = self.bonus([tubelet.confidence() for tubelet in tubelets]).astype(np.float32)
        return cosines + self._on_device(bonus)[:, None]

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        """Every sample must have a tubelet."""
        queries = self.embed_queries(batch)
        counts = [len(own) for own in batch["tubelets"]]
        scores = self.score([tubelet for own in batch["tubelets"] for tubelet in own], queries)
        by_video = list((scores / self.temperature).split(counts))
        padded = pad_sequence(by_video, batch_first=True, padding_value=-torch.inf)
        vids = np.array([row.vid for row in batch["row"]])
        same_video = self._on_device(vids[:, None] == vids)
        loss = contrastive_loss(padded.permute(2, 0, 1), same_video, self.negatives)
        return {"loss_spatial": loss}
