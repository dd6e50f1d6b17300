"""Attention for writing one token at a time on a CPU."""

from typing import Any

_NAME = "mmground_decoding"


def use_cpu_decoding_attention(network: Any) -> None:
    """Give a transformers model plain matrix products for the steps that add a single token.

    torch's fused kernel is about ten times slower there in bfloat16, and would take longer than
    the rest of the model.
    """
    from transformers import AttentionInterface, AttentionMaskInterface

    if network.device.type == "cpu" and network.config._attn_implementation == "sdpa":
        AttentionInterface.register(_NAME, _attention)
        AttentionMaskInterface.register(_NAME, AttentionMaskInterface()["sdpa"])
        network.set_attn_implementation(_NAME)


def _attention(module: Any, query: Any, key: Any, value: Any, *mask: Any, **options: Any) -> Any:
    """Takes (B, heads, tokens, D) inputs, where several query heads may share one of the keys."""
    from transformers import AttentionInterface

    batch, heads, tokens, width = query.shape
    extras = (*mask, *map(options.get, ("attention_mask", "position_bias", "softcap")))
    if tokens > 1 or any(extra is not None for extra in extras):
        return AttentionInterface()["sdpa"](module, query, key, value, *mask, **options)
    scores = query.reshape(batch, key.shape[1], -1, width) @ key.mT
    weights = (scores.float() * (options.get("scaling") or width**-0.5)).softmax(-1)
    return (weights.to(value.dtype) @ value).reshape(batch, 1, heads, -1), None
