"""What must hold for every DETR retriever."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers_moments import VARIANTS, moment_sample, tiny_model

from mmground.datasets import collate
from mmground.models.moment.base import other_video_partners
from mmground.models.moment.plugin import Plugin
from mmground.registry import MODELS
from mmground.structures.rows import Row

every_model = pytest.mark.parametrize("name", VARIANTS)
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def mixed_samples():
    return [
        moment_sample(0, clips=14, words=2, windows=((1, 3), (5, 6), (7, 8), (9, 10), (11, 14))),
        moment_sample(1, clips=5, words=7),
        moment_sample(2, clips=1, words=1),
        moment_sample(3, clips=9, words=4),
    ]


def with_more_padding(batch):
    """More places on every sequence, enough to pack it; the features' padding is noise."""
    batch = dict(batch)
    for name in ("clips", "tokens", "saliency", "windows"):
        for key in (name, f"{name}_mask"):
            batch[key] = torch.cat([batch[key], *[torch.zeros_like(batch[key])] * 2], 1)
    for name in ("clips", "tokens"):
        batch[name] += torch.randn_like(batch[name]) * ~batch[f"{name}_mask"][..., None]
    return batch


def assert_same_predictions(found, wanted, tolerance=1e-4):
    for ours, theirs in zip(found, wanted, strict=True):
        # On a video of one clip all queries score the same, so their order is left to rounding.
        rows = [side.windows[side.windows.sum(1).argsort()] for side in (ours, theirs)]
        np.testing.assert_allclose(*rows, atol=tolerance)
        np.testing.assert_allclose(ours.saliency_scores, theirs.saliency_scores, atol=tolerance)


@every_model
def test_a_prediction_does_not_depend_on_its_batch_or_padding(name):
    model, samples = tiny_model(name).eval(), mixed_samples()
    alone = [model.predict(collate([sample]))[0] for sample in samples]
    assert_same_predictions(model.predict(with_more_padding(collate(samples))), alone)


@every_model
def test_sentences_on_one_video_share_its_projection_except_in_training(name, monkeypatch):
    model, samples = tiny_model(name).eval(), mixed_samples()
    samples[1]["clips"] = samples[0]["clips"]
    # Once padded, these two differ in their masks alone.
    samples[3]["clips"] = np.pad(samples[2]["clips"], ((0, 8), (0, 0)))
    alone = [model.predict(collate([sample]))[0] for sample in samples]
    sizes, project = [], model.project_video
    monkeypatch.setattr(
        model, "project_video", lambda clips: sizes.append(len(clips.mask)) or project(clips)
    )
    assert_same_predictions(model.predict(collate(samples)), alone)
    model.train().project(collate(samples))
    assert sizes == [3, 4]


@every_model
def test_losses_do_not_depend_on_padding(name):
    model, batch = tiny_model(name, dropout=0.0, input_dropout=0.0), collate(mixed_samples())
    found, wanted = model.loss(with_more_padding(batch)), model.loss(batch)
    torch.testing.assert_close(found, wanted, atol=1e-4, rtol=1e-4)


@every_model
@pytest.mark.parametrize("case", ["mixed", "one sample", "one clip", "one video", "bfloat16"])
def test_every_weight_gets_a_finite_gradient(name, case):
    samples = {
        "one sample": [moment_sample(0)],
        "one clip": [moment_sample(0, clips=1)],
        "one video": [moment_sample(seed, vid="same") for seed in range(3)],
    }.get(case, mixed_samples())
    model = tiny_model(name)
    with torch.autocast("cpu", enabled=case == "bfloat16"):
        total = sum(model.loss(collate(samples)).values())
    total.backward()
    assert total.dtype == torch.float32 and total.isfinite()
    for key, weight in model.named_parameters():
        assert weight.grad is not None and weight.grad.isfinite().all(), key


@every_model
def test_it_learns_which_moment_a_sentence_means(name):
    model = tiny_model(name, dropout=0.0, input_dropout=0.0)
    early = moment_sample(0, clips=10, windows=((0, 4),))
    late = moment_sample(1, clips=10, windows=((6, 10),), vid="video0") | {"clips": early["clips"]}
    batch, optimizer = (
        collate([early, late]),
        torch.optim.Adam(model.parameters(), 4e-3, fused=True),
    )
    for _ in range(100):
        optimizer.zero_grad()
        sum(model.loss(batch).values()).backward()
        optimizer.step()
    best = [prediction.windows[0, :2] for prediction in model.eval().predict(batch)]
    np.testing.assert_allclose(best, [[0, 4], [6, 10]], atol=1.2)


def test_predictions_are_in_whole_video_seconds():
    model = tiny_model("qd_detr").eval()
    start, later = (model.predict(collate([moment_sample(0, offset=at)]))[0] for at in (0.0, 100.0))
    np.testing.assert_allclose(later.windows, start.windows + np.array([100, 100, 0]))
    assert start.saliency_scores.shape == (9,)


def test_negative_sentences_come_from_the_next_other_video():
    rows = [Row(index, "", vid) for index, vid in enumerate("aabca")]
    assert other_video_partners(rows, torch.device("cpu")).tolist() == [2, 2, 3, 4, 2]
    assert other_video_partners(rows[:2], torch.device("cpu")) is None


@MODELS.register_module()
class JoiningPlugin(Plugin):
    text_names = ("start_tokens",)

    def __init__(self, width):
        super().__init__()
        self.head, self.seen = torch.nn.Linear(width, 1), []

    def fuse(self, pairs):
        self.seen.append(pairs)
        text = pairs.other_texts["start_tokens"].join(pairs.text)
        video = pairs.video.with_values(pairs.video.values + text.mean()[:, None])
        return replace(pairs, video=video, text=text)

    def loss(self, batch, projected, clips):
        return {"loss_plugin": self.head(clips.mean()).square().mean()}


def expanded_samples():
    return [sample | {"start_tokens": -sample["tokens"][:3]} for sample in mixed_samples()]


@every_model
def test_a_plugin_trains_and_may_leave_padding_inside_the_text(name):
    model, samples = tiny_model(name, plugin=dict(type="JoiningPlugin")), expanded_samples()
    assert model.feature_widths() == {"clips": 6, "tokens": 5, "start_tokens": 5}
    model.loss(collate(samples))["loss_plugin"].backward()
    assert model.text_projection[2].weight.grad.any()
    alone = [model.eval().predict(collate([sample]))[0] for sample in samples]
    assert_same_predictions(model.predict(collate(samples)), alone)


@pytest.mark.parametrize("name", ["qd_detr", "taskweave_hd2mr", "uvcom", "cg_detr"])
def test_negative_pairs_are_formed_before_fuse_and_only_in_training(name):
    model, batch = tiny_model(name, plugin=dict(type="JoiningPlugin")), collate(expanded_samples())
    model.loss(batch)
    true, false = model.plugin.seen
    assert torch.equal(false.video.values, true.video.values)
    assert torch.equal(false.text.values, true.text.values.roll(-1, 0))
    starts = [pairs.other_texts["start_tokens"] for pairs in (true, false)]
    assert torch.equal(starts[1].values, starts[0].values.roll(-1, 0))
    assert torch.equal(starts[1].mask, starts[0].mask.roll(-1, 0))
    model.eval().predict(batch)
    assert len(model.plugin.seen) == 3


@pytest.mark.parametrize("device", ["meta", pytest.param("cuda", marks=needs_cuda)])
@every_model
def test_a_training_step_reads_nothing_back_from_the_device(name, device):
    """Meta tensors hold no values, so a read fails there as it does in CUDA's debug mode."""
    model = tiny_model(name).to(device)
    batch = model.data_preprocessor(collate(mixed_samples()))
    if device == "cuda":
        torch.cuda.set_sync_debug_mode("error")
    try:
        sum(model.loss(batch).values()).backward()
    finally:
        if device == "cuda":
            torch.cuda.set_sync_debug_mode("default")
    assert all(weight.grad.device.type == device for weight in model.parameters())


@needs_cuda
@every_model
def test_the_gpu_agrees_with_the_cpu_and_trains_in_half_precision(name):
    model, batch = tiny_model(name).eval(), collate(mixed_samples())
    wanted = model.predict(batch)
    batch = model.cuda().data_preprocessor(batch)
    assert_same_predictions(model.predict(batch), wanted, tolerance=1e-2)
    with torch.autocast("cuda"):
        assert sum(model.train().loss(batch).values()).isfinite()
