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
    """Scores a tubelet by the mean cosine between the query and ``samples`` of its boxes."""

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
    ) -> None:
        super().__init__()
        self.widths = {"tubelets": box_dim, "subject_words": word_dim}
        self.samples, self.temperature, self.negatives = samples, temperature, negatives
        self.query_encoder = QueryEncoder(word_dim, width, heads, dropout)
        self.project = nn.Sequential(nn.LayerNorm(box_dim), nn.Linear(box_dim, width))

    def embed_queries(self, batch: Batch) -> Tensor:
        """(B, width), of unit length."""
        queries = self.query_encoder(batch["subject_words"], batch["subject_words_mask"])
        return F.normalize(queries, dim=-1)

    def embed_boxes(self, features: np.ndarray) -> Tensor:
        """(..., box_dim) to (..., width), of unit length."""
        device = next(self.project.parameters()).device
        return F.normalize(self.project(torch.from_numpy(features).to(device)), dim=-1)

    def embed_tubelets(self, tubelets: Sequence[Tubelet]) -> Tensor:
        """(K, width) means of unit vectors, so that a dot product is equation 3's mean cosine."""
        features = np.stack([tubelet.sample_features(self.samples) for tubelet in tubelets])
        return self.embed_boxes(features).mean(dim=1)

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        """Every sample must have a tubelet."""
        queries = self.embed_queries(batch)
        counts = [len(own) for own in batch["tubelets"]]
        embedded = self.embed_tubelets([tubelet for own in batch["tubelets"] for tubelet in own])
        padded = pad_sequence(list(embedded.split(counts)), batch_first=True)
        vids = np.array([row.vid for row in batch["row"]])
        padding = queries.new_tensor(np.arange(max(counts)) >= np.c_[counts], dtype=torch.bool)
        same_video = queries.new_tensor(vids[:, None] == vids, dtype=torch.bool)
        similarity = torch.einsum("id,jkd->ijk", queries, padded).float() / self.temperature
        similarity = similarity.masked_fill(padding, -torch.inf)
        return {"loss_spatial": contrastive_loss(similarity, same_video, self.negatives)}
