import itertools
import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mmground.models.layers.decoder import Proposals
from mmground.models.layers.tokens import Tokens
from mmground.models.losses import correlation
from mmground.models.losses.matcher import match, match_on_device, match_on_host
from mmground.models.losses.saliency import margin_loss, negative_pair_loss, rank_loss
from mmground.models.losses.set_loss import SetLoss
from mmground.models.losses.spans import generalized_iou, to_centre_width

spans = st.lists(st.integers(0, 20), min_size=2, max_size=2, unique=True).map(sorted)


@given(spans, spans)
def test_giou_against_counted_cells(first, second):
    a, b = set(range(*first)), set(range(*second))
    hull = max(a | b) - min(a | b) + 1
    wanted = len(a & b) / len(a | b) - (hull - len(a | b)) / hull
    found = generalized_iou(*to_centre_width(torch.tensor([first, second]).float()))
    assert found.item() == pytest.approx(wanted, abs=1e-6)


@pytest.mark.parametrize("match", [match, match_on_device])
@given(st.integers(0, 999), st.integers(1, 5))
def test_matching_is_one_to_one_and_the_cheapest(match, seed, queries):
    generator = torch.Generator().manual_seed(seed)
    cost = torch.randn(2, 3, queries, 4, generator=generator)
    mask = torch.rand(3, 4, generator=generator) < 0.5
    matched = match(cost, mask)
    assert matched.sum(2).max() <= 1 and matched.sum(3).max() <= 1
    assert not (matched & ~mask[:, None]).any()
    for layer, sample in itertools.product(range(2), range(3)):
        table = cost[layer, sample][:, mask[sample]]
        table = (table if len(table) <= table.shape[1] else table.T).tolist()
        orders = itertools.permutations(range(len(table[0]) if table else 0), len(table))
        best = min(sum(row[i] for row, i in zip(table, order, strict=True)) for order in orders)
        assert cost[layer, sample][matched[layer, sample]].sum() == pytest.approx(best, abs=1e-5)


@pytest.mark.parametrize("targets", [1, 7, 10, 25])
def test_both_matchers_agree_at_full_size(targets):
    generator = torch.Generator().manual_seed(targets)
    cost = 10 * torch.randn(2, 16, 10, targets, generator=generator)
    mask = torch.arange(targets) < torch.randint(targets + 1, (16, 1), generator=generator)
    assert torch.equal(match_on_device(cost, mask), match_on_host(cost, mask))


def test_set_loss_of_a_worked_case():
    near, far, exact = [0.5, 0.2], [0.1, 0.1], [0.5, 0.4]
    proposals = Proposals(torch.tensor([[[far, near]], [[exact, far]]]), torch.zeros(2, 1, 2, 2))
    targets = Tokens(torch.tensor([[exact, far]]), torch.tensor([[True, False]]))
    label = 4 * math.log(2) * (1 + 0.1) / 2
    wanted = dict(span_0=10 * 0.1, giou_0=0.5, label_0=label, span=0, giou=0, label=label)
    found = {name[5:]: value.item() for name, value in SetLoss()(proposals, targets).items()}
    assert found == pytest.approx(wanted, abs=1e-6)


def test_diverged_proposals_give_a_nan_loss_and_no_solver_error():
    proposals = Proposals(torch.full((1, 1, 3, 2), torch.nan), torch.zeros(1, 1, 3, 2))
    targets = Tokens(torch.rand(1, 2, 2), torch.ones(1, 2, dtype=torch.bool))
    assert SetLoss()(proposals, targets)["loss_span"].isnan()


def test_margin_loss_sums_the_two_pairs():
    scores, pairs = torch.tensor([[1.0, 0.9, 0.0]]), torch.tensor([[[0, 1], [0, 2]]])
    assert margin_loss(scores, pairs, 0.2).item() == pytest.approx(0.1)


def test_rank_loss_counts_levels_and_negatives_but_not_padding():
    scores = torch.tensor([[3.0, 1.0, 99.0]]).log() / 2
    ratings, mask = torch.tensor([[2.0, 1.0, 0.0]]), torch.tensor([[True, True, False]])
    for negatives, total in ((None, 4), (torch.zeros(1, 3), 6)):
        level_1, level_2 = (math.log(total / 3) + math.log(total)) / 2, math.log(total / 3)
        found = rank_loss(scores, negatives, ratings, mask)
        assert found.item() == pytest.approx((level_1 + level_2) / 12)


def test_negative_pair_loss_stays_finite_for_a_confident_mistake():
    loss = negative_pair_loss(torch.tensor([[0.0, 50.0, 7.0]]), torch.tensor([[True, True, False]]))
    assert loss.item() == pytest.approx(math.log(2) + 50)


def test_orthogonality_of_a_worked_case():
    tokens = torch.tensor([[2.0, 0.0], [-3.0, 4.0]])
    assert correlation.orthogonality_loss(tokens).item() == pytest.approx(2 * 0.6 / 4)


def test_distillation_of_a_worked_case():
    clips = Tokens(torch.zeros(1, 2, 1), torch.tensor([[True, False]]))
    words = Tokens(torch.ones(1, 3, 1), torch.tensor([[True, True, False]]))
    attention = torch.tensor([[[0.8, 0.2, 0.0], [1.0, 0.0, 0.0]]])
    wanted = (0.5 * math.log(0.5 / 0.8) + 0.5 * math.log(0.5 / 0.2)) / 2
    found = correlation.distillation_loss(attention, clips, words)
    assert found.item() == pytest.approx(wanted, abs=1e-5)
