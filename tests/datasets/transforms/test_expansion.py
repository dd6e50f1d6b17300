from types import SimpleNamespace

import numpy as np
import pytest

from mmground.datasets import Draw
from mmground.datasets.transforms.expansion import (
    BoundaryNoise,
    LabelFromQuery,
    LoadExpansions,
    SwapDescriptions,
)
from mmground.errors import UserError
from mmground.extractors.encoders.base import TextFeatures
from mmground.structures.rows import Row


def described(query, expander=True):
    text = SimpleNamespace(
        front_end=SimpleNamespace(expander=expander, text=True),
        expansions={query: ("first", "last")},
        encoded=lambda sentence: TextFeatures(f"{sentence} tokens", f"{sentence} pooled"),
    )
    return LoadExpansions()({"row": Row(1, query, "v"), "_text": text})


def texts(sample):
    return [
        sample[f"{side}_{kind}"] for kind in ("tokens", "sentence") for side in ("start", "end")
    ]


def test_descriptions_are_loaded_swapped_and_replaced():
    sample = described("query")
    assert texts(sample) == ["first tokens", "last tokens", "first pooled", "last pooled"]
    swapped = SwapDescriptions(share=1)(sample)
    assert texts(swapped) == ["last tokens", "first tokens", "last pooled", "first pooled"]
    assert texts(LabelFromQuery()(sample)) == ["first tokens", "last tokens", *["query pooled"] * 2]
    with pytest.raises(UserError, match="expander"):
        described("query", expander=None)


def test_the_same_share_of_queries_is_always_swapped():
    def swapped():
        samples = [SwapDescriptions(0.3)(described(f"query {n}")) for n in range(500)]
        return [sample["start_tokens"] == "last tokens" for sample in samples]

    assert swapped() == swapped()
    assert np.mean(swapped()) == pytest.approx(0.3, abs=0.06)


def noisy(noise, qid, window=(40, 50), seed=0, epoch=0, **more):
    sample = {"row": Row(qid, "q", "v", windows=(window,)), "offset": 10.0, "duration": 90.0}
    return noise(sample | {"_draw": Draw(0, seed=(seed, epoch))} | more)["row"].windows[0]


@pytest.mark.parametrize(
    ("distribution", "scale", "seconds"), [("normal", 0.1, 1), ("uniform", 0.5, 10 / 12**0.5)]
)
def test_noise_is_a_share_of_the_window_and_independent_at_its_ends(distribution, scale, seconds):
    moves = np.array([noisy(BoundaryNoise(distribution, scale), n) for n in range(1000)]) - [40, 50]
    np.testing.assert_allclose(moves.std(0), seconds, rtol=0.08)
    np.testing.assert_allclose(moves.mean(0), 0, atol=0.1 * seconds)
    assert abs(np.corrcoef(moves.T)[0, 1]) < 0.1


def test_noise_changes_with_the_seed_and_not_with_the_epoch():
    noise = BoundaryNoise("normal", 0.5)
    assert noisy(noise, 1) == noisy(noise, 1, epoch=7) != noisy(noise, 1, seed=1)


@pytest.mark.parametrize("window", [(10, 12), (95, 130), (10, 100)])
def test_a_noisy_window_is_never_empty_or_outside_the_video(window):
    for qid in range(100):
        start, end = noisy(BoundaryNoise("normal", 2), qid, window)
        assert 10 <= start < end <= 100


def test_noise_that_would_have_no_effect_is_refused():
    with pytest.raises(UserError, match="before WindowLabels"):
        noisy(BoundaryNoise("normal", 0.5), 1, windows=np.zeros((1, 2)))
    with pytest.raises(UserError, match="'uniform'"):
        BoundaryNoise("gauss", 0.5)
