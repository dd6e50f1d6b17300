import math

import numpy as np
import pytest
import torch
from helpers_tubes import tubelet

from mmground.datasets import collate
from mmground.models.tube import TRG, WGDINO, SpatialReferral
from mmground.models.tube.srm import contrastive_loss
from mmground.structures.rows import Row
from mmground.structures.timeline import Timeline

TIMELINE = Timeline(np.arange(41) / 10)


def sample(tubelets, vid="a", words=3):
    subject = np.random.default_rng(words).normal(size=(words, 4)).astype(np.float32)
    return {
        "row": Row(1, "q", vid),
        "timeline": TIMELINE,
        "tubelets": tubelets,
        "subject_words": subject,
    }


def test_the_loss_is_equation_2():
    similarity = torch.tensor([[[1.0, 3.0], [2.0, 0.0]], [[0.5, -torch.inf], [1.0, 0.0]]])
    first = -math.log(math.exp(3) / (math.exp(3) + math.exp(2)))
    second = -math.log(math.exp(1) / (math.exp(1) + math.exp(0.5)))
    loss = contrastive_loss(similarity, torch.eye(2, dtype=torch.bool), negatives=1)
    assert loss.item() == pytest.approx((first + second) / 2)


def test_sentences_on_one_video_give_each_other_no_negatives():
    srm = SpatialReferral(2, 4, width=8, heads=2)
    tubelets = [tubelet([0, 5]), tubelet([0, 5], features=[[1, -1], [0, 2]])]
    assert srm.loss(collate([sample(tubelets), sample(tubelets[:1])]))["loss_spatial"] == 0
    loss = srm.loss(collate([sample(tubelets), sample(tubelets[:1], vid="b")]))["loss_spatial"]
    loss.backward()
    assert loss > 0
    assert all(parameter.grad.isfinite().all() for parameter in srm.parameters())


def test_a_step_stays_on_its_device_and_reads_nothing_back():
    model = TRG(srm=dict(type="SpatialReferral", box_dim=2, word_dim=4, width=8, heads=2))
    tubelets = [tubelet([0, 5]), tubelet([1, 2])]
    batch = collate([sample(tubelets), sample(tubelets[:1], vid="b", words=5)])
    loss = model.to("meta").loss(model.data_preprocessor(batch))["loss_spatial"]
    loss.backward()
    assert loss.is_meta


def test_a_query_does_not_depend_on_padding():
    srm = SpatialReferral(2, 4, width=8, heads=2).eval()
    short, long = sample([], words=2), sample([], words=7)
    alone, padded = srm.embed_queries(collate([short])), srm.embed_queries(collate([short, long]))
    torch.testing.assert_close(alone[0], padded[0])


def test_wgdino_takes_the_highest_mean_confidence():
    long, sure = tubelet(range(30), score=0.6), tubelet([10, 19], lefts=[7, 7], score=0.8)
    found, nothing = WGDINO().predict(collate([sample([long, sure]), sample([])]))
    np.testing.assert_allclose(found.windows, [[1, 2, 0.8], [0, 3, 0.6]], rtol=1e-6)
    assert (found.tube.start_frame, found.tube.boxes[:, 0].tolist()) == (10, [7] * 10)
    assert nothing.tube is None and nothing.seeks_tube and not len(nothing.windows)


def trg_that_wants(feature, window, select="tubelet"):
    """A TRG whose TRM says ``window`` and whose SRM compares raw features with ``feature``."""
    trm = dict(type="TemporalReferral", clip_dim=2, word_dim=4, vocab_size=3, width=8, layers=1)
    model = TRG(trm, dict(type="SpatialReferral", box_dim=2, word_dim=4, width=8), select)
    model.trm.locate = lambda batch: torch.tensor([window])
    model.srm.embed_queries = lambda batch: torch.tensor([feature])
    model.srm.embed_boxes = torch.from_numpy
    return model


# The first matches only early in the video, and the second only late.
SWAPPING = [
    tubelet(
        [0, 10, 20, 30], lefts=[1] * 4, features=[[1, 0], [1, 0], [1, 0], [0, 1]], span=(0, 40)
    ),
    tubelet(
        [0, 10, 20, 30], lefts=[2] * 4, features=[[0, 1], [0, 1], [0, 1], [1, 0]], span=(0, 40)
    ),
]


def test_tubelets_are_scored_inside_the_interval_and_cut_to_it():
    (found,) = trg_that_wants([1.0, 0.0], [2.5, 3.5]).predict(collate([sample(SWAPPING)]))
    assert (found.tube.start_frame, found.tube.boxes[:, 0].tolist()) == (25, [2] * 10)


def test_with_no_overlap_the_best_tubelet_anywhere_wins():
    early = [t.cut(0, 15) for t in SWAPPING]
    (found,) = trg_that_wants([1.0, 0.0], [3.0, 4.0]).predict(collate([sample(early)]))
    assert (found.tube.start_frame, found.tube.boxes[:, 0].tolist()) == (0, [1] * 15)


def test_frame_selection_may_change_tubelet():
    model = trg_that_wants([1.0, 0.0], [2.0, 3.1], select="frame")
    (found,) = model.predict(collate([sample(SWAPPING)]))
    np.testing.assert_allclose(found.tube.boxes[:, 0], np.linspace(1, 2, 11))
    assert SWAPPING[0].confidence() == pytest.approx(0.9)


def test_confidence_multiplies_a_tubelets_odds():
    srm = SpatialReferral(2, 4, width=8, heads=2, confidence_weight=2)
    sure, unsure = srm.score([tubelet([0], score=s) for s in (0.6, 0.2)], torch.ones(1, 8))
    assert ((sure - unsure) / srm.temperature).exp().item() == pytest.approx(9, rel=1e-4)
