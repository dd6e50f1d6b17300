import math

import numpy as np
import pytest
import torch
from helpers_expansion import (
    PLUGIN,
    expanded_sample,
    mixed_samples,
    tiny_retriever,
    with_noisy_padding,
)
from hypothesis import given
from hypothesis import strategies as st
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from mmground.datasets import collate
from mmground.errors import UserError
from mmground.models.layers.tokens import Tokens
from mmground.models.layers.windows import window_grid
from mmground.models.losses.window_loss import hit_probabilities, window_loss
from mmground.models.moment.span_scorer import SpanScorer
from mmground.structures.geometry import span_iou


def grid(length, longest):
    first, stop, real = window_grid(torch.tensor([length]), longest)
    return torch.stack([first[real], stop[real]], 1).numpy()


def test_a_short_video_gets_every_window_once():
    assert grid(3, 40).tolist() == [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3]]


@given(st.integers(1, 1500), st.integers(0, 200), st.data())
def test_the_grid_is_small_close_to_every_run_and_blind_to_padding(length, padding, data):
    windows = grid(length, length)
    assert len(np.unique(windows @ [2000, 1])) == len(windows) < 48 * length
    assert np.array_equal(grid(length, length + padding), windows)
    first = data.draw(st.integers(0, length - 1))
    run = np.array([first, data.draw(st.integers(first + 1, length))])
    assert span_iou(windows, run).max() >= 0.9


def test_the_loss_by_hand():
    windows = torch.tensor([[[0.0, 2], [0, 4], [5, 6], [0, 2]]])
    logits = torch.tensor([[0.5, 0.3, 0.2, 0]]).log()
    # One moment has IoUs of 1, 0.5 and 0, the next touches one window, and the last is padding.
    labelled = Tokens(torch.tensor([[[0, 2], [5, 5.1], [0, 0]]]), torch.tensor([[1, 1, 0]]).bool())
    share = 1 / (1 + math.exp(-1))
    wanted = -(share * math.log(0.5) + (1 - share) * math.log(0.3) + math.log(0.2)) / 2
    assert window_loss(logits, windows, labelled, 0.5).item() == pytest.approx(wanted, rel=1e-5)


def test_windows_that_agree_outrank_a_likelier_one_that_stands_alone():
    windows = torch.tensor([[[20.0, 30], [0, 10], [0, 9], [20, 30]]])
    kept, scores = hit_probabilities(torch.tensor([[0.4, 0.31, 0.29, 0]]).log(), windows, 9)
    assert torch.equal(kept, windows)
    np.testing.assert_allclose(scores[0], [0.4, 0.6, 0.6, -np.inf], atol=0.01)


@torch.no_grad()
def test_results_do_not_depend_on_batch_or_padding():
    model, samples = tiny_retriever("span_scorer", max_windows=5).eval(), mixed_samples()
    batch = with_noisy_padding(collate(samples))
    for sample, together in zip(samples, model.predict(batch), strict=True):
        alone = model.predict(collate([sample]))[0]
        np.testing.assert_allclose(together.windows, alone.windows, atol=1e-4)
    each = torch.stack([model.loss(collate([sample]))["loss_span"] for sample in samples])
    torch.testing.assert_close(model.loss(batch)["loss_span"], each.mean())


@pytest.mark.parametrize(("duration", "edges"), [(5.5, [0, 2, 4, 5.5]), (9, [0, 2, 4, 6, 9])])
def test_windows_cover_the_duration_whatever_the_features_do(duration, edges):
    sample = expanded_sample(0, clips=4) | {"clip_seconds": 2.0, "duration": float(duration)}
    found = tiny_retriever("span_scorer").eval().predict(collate([sample]))[0].windows
    assert np.unique(found[:, :2]).tolist() == edges and (found[:, 1] > found[:, 0]).all()


@pytest.mark.parametrize("settings", [{}, dict(joint_offset=None), dict(appearance_weight=0)])
def test_a_blank_video_gives_finite_gradients(settings):
    model, batch = tiny_retriever("span_scorer", **settings), collate(mixed_samples())
    model.loss(batch | {"clips": 0 * batch["clips"]})["loss_span"].backward()
    assert all(weight.grad.isfinite().all() for weight in model.parameters())


def planted(seed, clips, start, length):
    sample = expanded_sample(seed, clips=clips, windows=((start, start + length),))
    sentence = sample["sentence"] / np.linalg.norm(sample["sentence"])
    sample["clips"] = 1 + 0.02 * sample["clips"]
    sample["clips"][:, :4] -= sample["clips"][:, :4].mean(0) @ sentence * sentence
    sample["clips"][start : start + length, :4] += 0.3 * sentence
    return sample


def test_it_learns_from_short_videos_to_find_a_new_sentence_in_a_long_one():
    torch.manual_seed(0)
    model = SpanScorer(clip_width=6, token_width=5, width=16)
    optimizer = torch.optim.Adam(model.parameters(), 5e-3)
    batch = collate([planted(seed, 24, seed % 15, 3 + seed % 7) for seed in range(32)])
    for _ in range(60):
        optimizer.zero_grad()
        model.loss(batch)["loss_span"].backward()
        optimizer.step()
    best = model.eval().predict(collate([planted(99, 2000, 1234, 8)]))[0].windows[0, :2]
    assert span_iou(best, np.array([1234, 1242])) >= 0.5


class Work(TorchDispatchMode):
    """Counts the values that operations give: a measure of time and memory that needs no clock."""

    total = largest = 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **kwargs or {})
        sizes = [leaf.numel() for leaf in tree_leaves(result) if torch.is_tensor(leaf)]
        self.total, self.largest = self.total + sum(sizes), max([self.largest, *sizes])
        return result


@pytest.mark.parametrize("plugin", [None, PLUGIN])
def test_work_and_memory_grow_linearly_up_to_a_five_hour_video(plugin):
    model, costs = tiny_retriever("span_scorer", plugin=plugin), []
    for clips in (1_800, 18_000):
        batch = collate([expanded_sample(0, clips=clips)])
        with Work() as work:
            model.train().loss(batch)["loss_span"].backward()
            windows = model.eval().predict(batch)[0].windows
        assert np.isfinite(windows).all() and windows[:, 1].max() <= clips
        costs.append(np.array([work.total, work.largest]))
    assert (costs[1] < 11 * costs[0]).all()


def test_stored_text_features_are_refused_with_a_remedy():
    batch = collate([expanded_sample(0)])
    del batch["sentence"]
    with pytest.raises(UserError, match=r"stored_features\.text=None"):
        tiny_retriever("span_scorer").predict(batch)
