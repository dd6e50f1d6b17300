import math

import numpy as np
import pytest
import torch
from helpers_expansion import (
    BASE_MODELS,
    PLUGIN,
    expanded_sample,
    mixed_samples,
    tiny_retriever,
    with_noisy_padding,
)
from torch import nn

from mmground.datasets import collate
from mmground.errors import UserError
from mmground.models.boundary.temporal import GuidedTemporalModel
from mmground.models.layers.tokens import Tokens
from mmground.models.moment.base import MomentRetriever
from mmground.models.moment.steps import Encoded, Moments


def text(*values):
    return Tokens(torch.tensor(values)[None, :, None], torch.ones(1, len(values), dtype=torch.bool))


@pytest.mark.parametrize(("a", "b"), [(1, 1), (2, 0.5), (0, 1), (1, 0)])
def test_equation_4(a, b):
    model = GuidedTemporalModel(1, a, b, heads=1).eval()
    clips, texts = torch.tensor([[[0.0], [1.0]]]), (text(1.0), text(0.0, 2.0), text(4.0))
    assert torch.equal(model(clips, *texts)[0], clips)
    for name, parameter in model.named_parameters():
        nn.init.constant_(parameter, "weight" in name)
    enhanced, joined = model(clips, *texts)
    # Clip 0 reads every word alike. Clip 1 weighs a word of value v by e ** v.
    e = math.e
    first = a * 7 / 4 + b * (1 + 1 + 4)
    everything = (e + 2 * e**2 + 4 * e**4) / (e + 1 + e**2 + e**4)
    second = 1 + a * everything + b * (1 + 2 * e**2 / (1 + e**2) + 4)
    np.testing.assert_allclose(enhanced.detach().flatten(), [first, second], rtol=1e-5)
    assert joined.values.flatten().tolist() == [1, 0, 2, 4]


@pytest.mark.parametrize(("join_texts", "words"), [(True, 2 + 4 + 5), (False, 4)])
def test_the_base_model_gets_the_joined_texts_unless_told_not_to(join_texts, words):
    model = tiny_retriever("qd_detr", plugin=PLUGIN | dict(join_texts=join_texts))
    assert model.fuse(model.project(collate([expanded_sample(0)]))).text.lengths == words


@pytest.mark.parametrize("reduction", ["sum", "mean"])
def test_equation_12_counts_real_clips_only(reduction):
    labels = dict(scores="distance", threshold=1.0)
    plugin = PLUGIN | dict(labels=labels, loss_weight=3, reduction=reduction)
    model = tiny_retriever("span_scorer", plugin=plugin)
    nn.init.zeros_(model.plugin.head.weight)
    nn.init.constant_(model.plugin.head.bias, math.log(4))  # A probability of 0.8.
    samples = [expanded_sample(n, clips=n, windows=((1, 3),)) for n in (3, 10)]
    sums = -2 * math.log(0.8) - np.array([1, 8]) * math.log(0.2)
    wanted = 3 * np.mean(sums if reduction == "sum" else sums / [3, 10])
    assert model.loss(collate(samples))["loss_boundary"].item() == pytest.approx(wanted, rel=1e-5)


def test_labels_compare_each_description_with_the_joint_part_in_clip_units():
    sample = expanded_sample(0, clips=10) | {"clip_seconds": 2.0, "windows": np.float32([[8, 12]])}
    sample["clips"][:, :2] *= 100
    sample["clips"][:, 2:] = np.eye(4)[[0, 0, 0, 1, 0, 0, 0, 2, 0, 0]]
    sample["start_sentence"], sample["end_sentence"] = 7 * np.eye(4, dtype=np.float32)[1:3]
    model, batch = (
        tiny_retriever("qd_detr", plugin=PLUGIN | dict(joint_offset=2)),
        collate([sample]),
    )
    labels = model.plugin.soft_labels(batch, model.project(batch))
    assert (labels.annotated.tolist(), labels.pseudo.tolist()) == ([[[4, 5]]], [[[3, 7]]])
    with pytest.raises(UserError, match="joint_offset=3"):
        tiny_retriever("qd_detr", plugin=PLUGIN | dict(joint_offset=3)).loss(batch)


def take_a_step(model, bfloat16=False):
    optimizer = torch.optim.SGD(model.parameters(), 1e-4)
    with torch.autocast("cpu", enabled=bfloat16):
        total, logged = model.parse_losses(model.loss(collate(mixed_samples())))
    total.backward()
    optimizer.step()
    for name, weight in model.named_parameters():
        assert weight.grad is not None and weight.isfinite().all(), name
    return logged


@pytest.mark.parametrize("bfloat16", [False, True])
@pytest.mark.parametrize("name", BASE_MODELS)
def test_every_base_model_takes_a_step(name, bfloat16):
    model = tiny_retriever(name, plugin=PLUGIN)
    assert {"loss_boundary", "soft_share", "boundary_shift"} < take_a_step(model, bfloat16).keys()
    assert all(weight.grad.any() for weight in model.plugin.parameters())


@pytest.mark.parametrize(
    "settings", [dict(temporal=None), dict(labels=None), dict(temporal=None, joint_offset=None)]
)
def test_either_module_trains_alone_and_without_a_joint_space(settings):
    logged = take_a_step(tiny_retriever("qd_detr", plugin=PLUGIN | settings))
    assert ("loss_boundary" in logged) == ("labels" not in settings)


@pytest.mark.parametrize("name", BASE_MODELS)
@torch.no_grad()
def test_results_do_not_depend_on_batch_or_padding(name):
    model, samples = tiny_retriever(name, plugin=PLUGIN).eval(), mixed_samples()
    batch = with_noisy_padding(collate(samples))
    for sample, together in zip(samples, model.predict(batch), strict=True):
        alone = model.predict(collate([sample]))[0]
        # Sorted, because the order of windows with equal scores is left to rounding.
        np.testing.assert_allclose(
            np.sort(together.windows, 0), np.sort(alone.windows, 0), atol=1e-3
        )
    each = [model.loss(collate([sample]))["loss_boundary"] for sample in samples]
    torch.testing.assert_close(model.loss(batch)["loss_boundary"], torch.stack(each).mean())


class Outsider(MomentRetriever):
    """A base model that the package has never seen: it regresses one window."""

    def __init__(self, plugin):
        super().__init__(clip_width=6, token_width=5, width=8, plugin=plugin)
        self.video, self.text, self.head = nn.Linear(6, 8), nn.Linear(5, 8), nn.Linear(8, 2)

    def project_video(self, clips):
        return self.video(clips.values)

    def project_text(self, tokens):
        return self.text(tokens.values)

    def encode(self, pairs):
        return Encoded(pairs.video.with_values(pairs.video.values * pairs.text.mean()[:, None]))

    def decode(self, encoded, batch):
        windows = self.head(encoded.clips.mean()).sigmoid() * batch["duration"][:, None]
        return Moments(windows[:, None], torch.ones(len(windows), 1))

    def head_losses(self, batch, projected, encoded, moments):
        return {"loss_window": (moments.windows - batch["windows"][:, :1]).abs().mean()}


def test_a_model_from_outside_learns_to_tell_samples_apart_by_their_descriptions_alone():
    torch.manual_seed(0)
    model, early = Outsider(PLUGIN), expanded_sample(0, clips=6, windows=((0, 2),))
    late = early | {"windows": np.float32([[4, 6]]), "end_tokens": -early["end_tokens"]}
    batch, optimizer = collate([early, late]), torch.optim.Adam(model.parameters(), 0.01)
    first = model.loss(batch)["loss_boundary"]
    for _ in range(80):
        optimizer.zero_grad()
        model.parse_losses(losses := model.loss(batch))[0].backward()
        optimizer.step()
    assert losses["loss_boundary"] < first / 2
    found = [prediction.windows[0, :2] for prediction in model.eval().predict(batch)]
    np.testing.assert_allclose(found, [[0, 2], [4, 6]], atol=0.5)
