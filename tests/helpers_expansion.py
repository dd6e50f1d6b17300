"""Samples with expansions, and tiny models with the query expansion plug-in."""

import numpy as np
import torch
from helpers_moments import VARIANTS, moment_sample, tiny_model

from mmground.registry import MODELS

PLUGIN = dict(type="QueryExpansion", temporal=dict(heads=2, dropout=0.0), labels={})
BASE_MODELS = [*VARIANTS, "span_scorer"]


def tiny_retriever(name, **settings):
    if name in VARIANTS:
        return tiny_model(name, **settings)
    torch.manual_seed(0)
    model = MODELS.build(dict(type="SpanScorer", clip_width=6, token_width=5, width=16) | settings)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    return model


def expanded_sample(seed, **settings):
    """The joint space is the first 4 of a clip's 6 values."""
    sample, rng = moment_sample(seed, **settings), np.random.default_rng([seed, 1])
    for name in ("sentence", "start_sentence", "end_sentence"):
        sample[name] = rng.standard_normal(4, np.float32)
    for name, words in (("start_tokens", 2 + seed % 3), ("end_tokens", 5 - seed % 4)):
        sample[name] = rng.standard_normal((words, 5), np.float32)
    return sample


def mixed_samples():
    return [
        expanded_sample(0, clips=70, words=2, windows=((1, 3), (20, 61))),
        expanded_sample(1, clips=5, words=7),
        expanded_sample(2, clips=1, words=1),
        expanded_sample(3, clips=37, words=4),
    ]


def with_noisy_padding(batch):
    batch = dict(batch)
    for name in ("clips", "tokens", "start_tokens", "end_tokens"):
        batch[name] = (
            batch[name] + torch.randn_like(batch[name]) * ~batch[f"{name}_mask"][..., None]
        )
    return batch
