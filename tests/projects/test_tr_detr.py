from pathlib import Path

import numpy as np
import pytest
import torch
from helpers_moments import TINY, moment_sample, write_feature_folders
from helpers_runs import weights

from mmground.apis.runs import evaluate, train
from mmground.datasets import collate
from mmground.engine.config import build_model, load_config
from mmground.extractors.base import Extractor
from mmground.extractors.encoders.base import TextFeatures
from mmground.models.layers.tokens import Tokens
from mmground.registry import EXTRACTORS

CONFIG = Path(__file__).parents[2] / "projects/tr_detr/tr_detr_qvhighlights.py"


@EXTRACTORS.register_module()
class LetterCounts(Extractor):
    def encode_sentences(self, sentences):
        counts = [[[word.count(c) for c in "aeiou"] for word in text.split()] for text in sentences]
        return [TextFeatures(np.float32(own), np.float32(own).sum(0)[:2]) for own in counts]


@EXTRACTORS.register_module()
class FixedExpansions(Extractor):
    def expand(self, queries):
        return [(f"{query} starts", f"{query} ended") for query in queries]


@pytest.fixture
def model():
    torch.manual_seed(0)
    options = {f"model.{key}": value for key, value in TINY.items()}
    return build_model(load_config(CONFIG, options=options)).eval()


def test_a_prediction_does_not_depend_on_its_batch(model):
    samples = [moment_sample(0, clips=5, words=2), moment_sample(1, clips=12, words=6)]
    alone, batched = model.predict(collate(samples[:1]))[0], model.predict(collate(samples))[0]
    np.testing.assert_allclose(batched.windows, alone.windows, atol=1e-5)
    np.testing.assert_allclose(batched.saliency_scores, alone.saliency_scores, atol=1e-4)


def test_the_moment_is_read_and_then_zeros_to_the_videos_length(model):
    clips = torch.randn(1, 8, 16)
    video = Tokens(clips, torch.arange(8)[None] < 6)
    expected = model.moment_reader(torch.cat([clips[:, 2:5], torch.zeros(1, 3, 16)], 1))[1][0]
    torch.testing.assert_close(model.read_moment(video, torch.tensor([[0.55, 0.3]])), expected)


@pytest.mark.parametrize("plugin", [False, True])
def test_it_trains_with_and_without_the_plug_in(tmp_path, plugin):
    bases = [str(CONFIG)] + ["mmground::_base_/plugins/query_expansion.py"] * plugin
    (tmp_path / "mine.py").write_text(f"_base_ = {bases!r}")
    options = write_feature_folders(tmp_path) | {"train_cfg.max_epochs": 2}
    config = load_config(tmp_path / "mine.py", tmp_path, tmp_path / "run", options)
    config.front_end.text = dict(type="LetterCounts")
    if plugin:
        config.plugin.front_end.expander = dict(type="FixedExpansions")
    last = train(config)
    first, second = weights(last.with_name("epoch_1.pth")), weights(last)
    moved = {name.split(".")[0] for name in first if not torch.equal(first[name], second[name])}
    assert {"refiner", "moment_reader", "decoder"} <= moved
    assert ("plugin" in moved) == plugin
    assert evaluate(config, last)["mIoU"] > 0
