"""Unmasked attention. On x86, torch's fused kernel takes about twice as long as these products."""

import torch
import torch.nn.functional as F
from torch import Tensor

from mmground.upstream import onednn

# oneDNN can end a product with a sigmoid but not with exp. Far below 0 the two are equal to
# bfloat16's precision, and a softmax is the same whatever is added to its logits.
_SHIFT = -64.0
# A row's sum shows whether that held: above this range the two part, and below it terms underflow.
_LEAST_SUM, _MOST_SUM = 1e-30, 2**-9


def attend(qkv: Tensor) -> Tensor:
    """(B, N, 3, heads, D) queries, already scaled, keys and values to (B, N, heads * D)."""
    if not onednn.takes(qkv):
        query, key, value = qkv.permute(2, 0, 3, 1, 4)
        attended = F.scaled_dot_product_attention(query, key, value, scale=1)
        return attended.transpose(1, 2).flatten(2)
    output = torch.empty_like(qkv[:, :, 0])
    # A head at a time keeps the logits in the cache.
    for heads, results in zip(qkv.permute(0, 3, 2, 1, 4), output.transpose(1, 2), strict=True):
        for head, result in zip(heads, results, strict=True):
            _attend_head(head.contiguous(), out=result)
    return output.flatten(2)


def _attend_head(qkv: Tensor, out: Tensor) -> None:
    """(3, N, D) to (N, D)."""
    query, key, value = qkv
    if query.dtype == torch.bfloat16:
        # This saves a pass over the logits, and they are never rounded to bfloat16.
        weights = onednn.linear(query, key, key.new_full(key.shape[:1], _SHIFT), "sigmoid")
        sums = weights.sum(dim=1, keepdim=True)
        least, most = map(float, sums.aminmax())
        if least > _LEAST_SUM and most < _MOST_SUM:
            torch.div(onednn.linear(weights, value.T), sums, out=out)
            return
    out.copy_(onednn.linear(onednn.linear(query, key).softmax(dim=1), value.T))
