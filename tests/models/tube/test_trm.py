import math

import numpy as np
import pytest
import torch

from mmground.datasets import collate
from mmground.models.tube.similarity_prior import SimilarityPrior
from mmground.models.tube.trm import TemporalReferral, gaussian_mask


def samples(lengths):
    rng = np.random.default_rng(0)
    return [
        {
            "clips": rng.normal(size=(10, 6)).astype(np.float32),
            "words": rng.normal(size=(length, 5)).astype(np.float32),
            "sentence": rng.normal(size=6).astype(np.float32),
            "hidden": np.arange(length) % 3 == 1,
            "word_ids": rng.integers(0, 12, length),
            "offset": 100.0,
            "duration": 20.0,
        }
        for length in lengths
    ]


def build(**options):
    torch.manual_seed(0)
    return TemporalReferral(6, 5, 9, width=16, layers=2, dropout=0.0, **options)


def test_the_mask_is_a_gaussian_over_clip_middles():
    mask = gaussian_mask(torch.tensor([0.375]), torch.tensor([0.5]), count=4, alpha=5)
    assert mask[0].tolist() == pytest.approx([math.exp(-1.25), 1, math.exp(-1.25), math.exp(-5)])


@pytest.mark.parametrize("margins", [(0.1, 0.15), (0.0, 0.0), (-1.0, 0.15)])
def test_one_pass_gives_the_gradients_of_cnms_two(margins):
    trm, batch = build(margins=margins), collate(samples([4, 7, 5, 3, 6, 8]))
    losses = trm.loss(batch)
    (losses["loss_reconstruct"] + losses["loss_margin"]).backward()

    inputs = trm._inputs(batch)
    mask = gaussian_mask(*trm._propose(batch, inputs), 10, trm.alpha)
    masks = torch.stack([mask, torch.ones_like(mask), 1 - mask])
    inside, whole, outside = trm.reconstructor(*inputs, batch["hidden"], batch["word_ids"], masks)
    margin = ((inside - whole + margins[0]).relu() + (inside - outside + margins[1]).relu()).mean()
    assert losses["loss_margin"].item() == pytest.approx(margin.item(), abs=1e-6)
    for part, loss in ((trm.reconstructor, (inside + whole).mean()), (trm.generator, margin)):
        expected = torch.autograd.grad(loss, list(part.parameters()), retain_graph=True)
        assert max(gradient.abs().max() for gradient in expected) > 1e-4
        for parameter, gradient in zip(part.parameters(), expected, strict=True):
            torch.testing.assert_close(parameter.grad, gradient, atol=1e-6, rtol=1e-3)


def test_a_sample_does_not_depend_on_its_batch():
    trm, both = build(similarity_weight=2.0).eval(), samples([3, 9])
    for method in (trm.locate, trm.reconstruction_error):
        torch.testing.assert_close(method(collate(both))[:1], method(collate(both[:1])))


def test_hidden_words_do_not_reach_the_reconstructor():
    trm, batch = build(), collate(samples([6]))
    clips, words, mask = trm._inputs(batch)
    rest = (mask, batch["hidden"], batch["word_ids"], torch.ones(1, 1, 10))
    changed = words + 5 * batch["hidden"][..., None]
    assert trm.reconstructor(clips, words, *rest) == trm.reconstructor(clips, changed, *rest)


def test_similarity_centres_the_interval_on_the_matching_clip():
    (sample,) = samples([4])
    sample["clips"][7] = 10 * sample["sentence"]
    start, end = build(similarity_weight=8.0, max_width=0.3).locate(collate([sample]))[0].tolist()
    assert (start + end) / 2 == pytest.approx(100 + 15, abs=0.01)
    assert 0 < end - start < 6


def test_the_prior_learns_where_a_sentence_usually_matches():
    prior, sentence = SimilarityPrior(2), torch.tensor([[1.0, 0.0]])
    early = {"sentence": sentence, "clips": torch.tensor([[[1.0, 0.0]] * 3 + [[0.0, 1.0]] * 5])}
    optimizer = torch.optim.SGD(prior.parameters(), 0.3)
    for _ in range(30):
        optimizer.zero_grad()
        prior.loss(early).backward()
        optimizer.step()
    ratings = prior({"sentence": sentence, "clips": torch.ones(1, 8, 2)})[0]
    assert ratings[:3].min() > 0 > ratings[4:].max()


def test_a_step_stays_on_its_device_and_reads_nothing_back():
    trm = build(similarity_weight=2.0, center_clips=True).to("meta")
    batch = {name: value.to("meta") for name, value in collate(samples([4, 7])).items()}
    losses = trm.loss(batch)
    sum(losses.values()).backward()
    assert all(loss.is_meta for loss in losses.values()) and trm.locate(batch).is_meta


def test_a_narrow_mask_survives_float16():
    trm, batch = build(max_width=0.1), collate(samples([4, 7]))
    exact = trm.loss(batch)["loss_reconstruct"]
    with torch.autocast("cpu", torch.float16):
        losses = trm.loss(batch)
    (losses["loss_reconstruct"] + losses["loss_margin"]).backward()
    assert losses["loss_reconstruct"].item() == pytest.approx(exact.item(), rel=0.01)
    assert all(parameter.grad.isfinite().all() for parameter in trm.parameters())
