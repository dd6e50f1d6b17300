"""The plug-in's configs, and one of them from Lighthouse's folders to a plot."""

import json

import numpy as np
import pytest
import torch
from helpers_language import chat_server, completion
from helpers_moments import write_feature_folders
from PIL import Image

from mmground.apis.boundaries import draw_boundaries
from mmground.apis.runs import train
from mmground.engine.checkpoint import read_checkpoint
from mmground.engine.config import build_front_end, build_model, load_config, pipeline_steps
from mmground.errors import UserError
from mmground.extractors.encoders.base import TextEncoder, TextFeatures
from mmground.registry import EXTRACTORS, TRANSFORMS
from mmground.upstream.config_paths import shipped_config

FOLDER = shipped_config("query_expansion")


@pytest.mark.parametrize("path", sorted(FOLDER.rglob("*.py")), ids=lambda path: path.stem)
def test_every_config_builds_and_the_papers_keep_its_llm_and_loss(path):
    config = load_config(path)
    with torch.device("meta"):
        plugin = build_model(config).plugin
    for step in pipeline_steps(config, training=True):
        TRANSFORMS.build(step)
    expander = build_front_end(config).expander
    if "custom" in path.stem or "span_scorer" in path.stem:
        assert expander.prompt == "small_model"
    else:
        assert (expander.prompt, plugin.reduction, plugin.loss_weight) == ("paper", "sum", 1)
        assert ("Llama-3-8B" in expander.llm.model) != path.stem.startswith("llm_")


@EXTRACTORS.register_module()
class NoiseText(TextEncoder):
    def encode_sentences(self, sentences):
        rngs = [np.random.default_rng(list(sentence.encode())) for sentence in sentences]
        return [TextFeatures(r.random((4, 5), np.float32), r.random(2, np.float32)) for r in rngs]


def test_training_asks_once_for_each_query_records_its_llm_and_can_be_plotted(tmp_path):
    options = write_feature_folders(tmp_path) | {"train_cfg.max_epochs": 2}
    name = FOLDER / "ablations/original_query.py"
    config = load_config(name, tmp_path, tmp_path / "run", options)
    config.stored_features.clips.clip_seconds = 2
    config.front_end.text = dict(type="NoiseText")
    reply = completion("Start: The query costs $\\one or $2.\nEnd: The query is over.")
    with chat_server(lambda turn: reply) as server:
        config.plugin.front_end.expander.llm = dict(type="EndpointLLM", model="m", url=server.url)
        checkpoint = train(config)
    assert len(server.requests) == 6
    recorded = read_checkpoint(checkpoint).config.plugin.front_end.expander
    assert (recorded.llm, recorded.prompt) == (dict(type="EndpointLLM", model="m"), "paper")
    logged = next(tmp_path.glob("run/*/vis_data/scalars.json")).read_text().splitlines()
    assert {"loss_boundary", "soft_share", "boundary_shift"} < json.loads(logged[0]).keys()

    drawn = draw_boundaries(config, checkpoint, "train", "3", tmp_path / "plot.png")
    assert (drawn["Annotation"], drawn["End"]) == ([[2, 10]], "The query is over.")
    with Image.open(tmp_path / "plot.png") as picture:
        assert picture.size == (1200, 504)
    for qid, out, message in (("77", "plot.png", "no usable row"), ("3", "rows.jsonl", r"\.png")):
        with pytest.raises(UserError, match=message):
            draw_boundaries(config, checkpoint, "train", qid, tmp_path / out)
