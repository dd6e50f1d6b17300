"""Names and shapes here are written out from Lighthouse's Moment-DETR.

benchmarks/lighthouse_parity.py checks all six models against Lighthouse itself.
"""

import logging

import pytest
import torch
from helpers_moments import write_feature_folders

from mmground.apis.convert_lighthouse import convert_lighthouse
from mmground.apis.runs import evaluate
from mmground.engine.checkpoint import read_checkpoint
from mmground.engine.config import load_config
from mmground.errors import UserError

OPTIONS = dict(nheads=2, clip_length=2, v_feat_dirs=["features/a/clip", "features/a/slowfast"])


def lighthouse_weights():
    nn = torch.nn
    modules = {
        "transformer.decoder.norm": nn.LayerNorm(16),
        "txt_position_embed.position_embeddings": nn.Embedding(32, 16),
        "query_embed": nn.Embedding(4, 16),
        "class_embed": nn.Linear(16, 2),
        "saliency_proj": nn.Linear(16, 1),
    }
    for index in range(2):
        modules[f"transformer.encoder.layers.{index}"] = nn.TransformerEncoderLayer(16, 2, 24)
        modules[f"transformer.decoder.layers.{index}"] = nn.TransformerDecoderLayer(16, 2, 24)
    for index, width in enumerate((16, 16, 2)):
        modules[f"span_embed.layers.{index}"] = nn.Linear(16, width)
    for name, width in (
        ("vid_proj.0", 8),
        ("txt_proj.0", 5),
        ("vid_proj.1", 16),
        ("txt_proj.1", 16),
    ):
        modules[f"input_{name}.LayerNorm"] = nn.LayerNorm(width)
        modules[f"input_{name}.net.1"] = nn.Linear(width, 16)
    return {
        name: torch.randn_like(tensor)
        for prefix, module in modules.items()
        for name, tensor in module.state_dict(prefix=f"{prefix}.").items()
    }


@pytest.fixture
def convert(tmp_path):
    options = write_feature_folders(tmp_path)

    def run(content, model="moment_detr", **more):
        name = f"mmground::{model}/{model}_qvhighlights.py"
        config = load_config(name, tmp_path, tmp_path / "work", options | more)
        torch.save(content, tmp_path / "best.ckpt")
        convert_lighthouse(config, tmp_path / "best.ckpt", tmp_path / "ours.pth")
        return config, tmp_path / "ours.pth"

    return run


def test_a_converted_checkpoint_holds_the_weights_and_can_be_tested(convert):
    theirs = lighthouse_weights()
    config, path = convert({"model": theirs, "opt": OPTIONS})
    ours = read_checkpoint(path).content["state_dict"]
    for old, new in {
        "input_vid_proj.1.net.1.weight": "video_projection.6.weight",
        "transformer.decoder.layers.1.multihead_attn.in_proj_bias": (
            "decoder.layers.1.cross_attention.in_proj_bias"
        ),
    }.items():
        assert torch.equal(ours[new], theirs[old])
    assert "mIoU" in evaluate(config, path)
    with pytest.raises(UserError, match="exists already"):
        convert({"model": theirs})


def test_nothing_in_the_file_is_run(convert, tmp_path):
    class Trap:
        def __reduce__(self):
            return logging.FileHandler, (str(tmp_path / "ran"),)

    convert({"model": lighthouse_weights(), "lr_scheduler": Trap()})
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("settings", "options", "message"),
    [
        (dict(model="qd_detr"), {}, "do not fit QDDETR"),
        ({"model.clip_width": 512}, {}, r"\(8,\) there and \(514,\) here"),
        ({}, dict(nheads=4), "model.heads is 2, but it was trained with 4"),
        ({}, dict(clip_length=1), "clip_seconds is 2"),
        ({}, dict(v_feat_dirs=["features/a/resnet"]), "resnet"),
    ],
)
def test_a_config_that_does_not_fit_is_refused(convert, tmp_path, settings, options, message):
    with pytest.raises(UserError, match=message):
        convert({"model": lighthouse_weights(), "opt": OPTIONS | options}, **settings)
    assert not (tmp_path / "ours.pth").exists()


def test_another_kind_of_checkpoint_is_refused(convert):
    with pytest.raises(UserError, match="not a Lighthouse checkpoint"):
        convert({"state_dict": {}})
