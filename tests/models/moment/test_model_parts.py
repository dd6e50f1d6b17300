"""Each model's own ideas, against their plain definitions."""

import pytest
import torch
import torch.nn.functional as F
from helpers_moments import moment_sample, tiny_model
from mmengine.logging import MessageHub

from mmground.datasets import collate
from mmground.errors import UserError
from mmground.models.layers.tokens import Tokens
from mmground.models.moment.eatr import pseudo_events
from mmground.models.moment.taskweave import coverage, local_max
from mmground.models.moment.uvcom import cluster, random_walk


def whole(values):
    return Tokens(values, torch.ones(values.shape[:2], dtype=torch.bool))


def test_pseudo_events_are_cut_at_the_changes_of_scene():
    # Clips 5 and 11 blend two scenes, so the change peaks on them.
    scenes = torch.eye(3)[[0] * 6 + [1] * 6 + [2] * 8] + torch.eye(3)[[0] * 5 + [1] * 6 + [2] * 9]
    events = pseudo_events(whole(1000 * scenes[None]))
    wanted = torch.tensor([[2.5, 5], [8, 6], [15, 8]]) / 20
    torch.testing.assert_close(events.values[events.mask], wanted)


def test_local_max_does_not_see_padding():
    clips = Tokens(
        torch.tensor([[-1.0, -5, -4, -3, -6, -7, 9]])[..., None], torch.arange(7)[None] < 6
    )
    assert local_max(clips).values.flatten().tolist() == [-1, -1, -1, -3, -3, -3, 0]


def test_coverage_counts_half_clips_of_a_video_of_any_length():
    spans = torch.tensor([[[0.2, 0.3], [0.6, 0.9]]])  # Halves 0 to 2, and 1 to the last, of 8.
    wanted = F.normalize(torch.tensor([[3.0, 3, 2, 2, 0]]))
    torch.testing.assert_close(coverage(spans, torch.arange(5)[None] < 4), wanted)


@pytest.mark.parametrize(
    ("name", "guided", "guide"),
    [
        ("taskweave_mr2hd", "loss_saliency", "loss_span"),
        ("taskweave_hd2mr", "loss_span", "loss_saliency"),
    ],
)
def test_taskweave_feedback_starts_at_its_epoch_and_runs_one_way(name, guided, guide):
    model = tiny_model(name, feedback_epoch=3, dropout=0.0, input_dropout=0.0)
    hub, losses = MessageHub.get_instance(name), []
    for epoch in (2, 3):
        hub.update_info("epoch", epoch)
        losses.append(model.loss(collate([moment_sample(0), moment_sample(1)])))
    assert losses[0][guided] != losses[1][guided]
    assert losses[0][guide] == losses[1][guide]


def test_an_unknown_feedback_is_refused():
    with pytest.raises(UserError, match="mr2hd"):
        tiny_model("taskweave_mr2hd", feedback="both")


def test_clustering_equals_em_with_explicit_distances():
    torch.manual_seed(0)
    start, points = torch.randn(3, 4), torch.randn(7, 4)
    centres = start
    for _ in range(2):
        distances = torch.cdist(F.normalize(centres), F.normalize(points))
        membership = (-(distances**2) / (2 * 1.2**2)).softmax(0)
        centres = F.normalize(membership, p=1) @ points
    torch.testing.assert_close(cluster(start, whole(points[None]), 2)[0], centres)


def test_the_random_walk_equals_its_full_affinity_form():
    torch.manual_seed(0)
    clips, phrases = torch.randn(7, 4), torch.randn(3, 4)
    links = (5 * F.normalize(phrases) @ F.normalize(clips).T).softmax(0)
    affinity = links.T @ F.normalize(links, p=1)
    wanted = 0.5 * (torch.eye(7) - 0.25 * affinity) @ (0.5 * links.T @ phrases + clips)
    torch.testing.assert_close(random_walk(whole(clips[None]), phrases[None])[0], wanted)
