"""What someone else's checkpoint names is never imported or run."""

import json

import pytest
import torch

from mmground.engine.checkpoint import read_checkpoint
from mmground.errors import UserError
from mmground.extractors.base import load_pretrained


def save(path, config, **content):
    meta = {"format_version": 1, "config": json.dumps(config), "features": "{}"}
    torch.save(content | {"meta": meta}, path)
    return path


def test_a_type_that_is_a_modules_name_is_refused(tmp_path, monkeypatch):
    (tmp_path / "beside.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(UserError, match="'beside', which is not registered"):
        read_checkpoint(save(tmp_path / "a.pth", {"model": {"type": "beside"}}, state_dict={}))


def test_a_checkpoint_without_weights_is_named(tmp_path):
    with pytest.raises(UserError, match=r"a\.pth is damaged"):
        read_checkpoint(save(tmp_path / "a.pth", {}))


@pytest.mark.parametrize("features", ["[]", '{"clip": 1}', '{"clip": ["a"]}', "[" * 10**5], ids=len)
def test_a_feature_record_of_another_shape_is_named(tmp_path, features):
    meta = {"format_version": 1, "config": "{}", "features": features}
    torch.save({"state_dict": {}, "meta": meta}, tmp_path / "a.pth")
    with pytest.raises(UserError, match=r"a\.pth is damaged"):
        read_checkpoint(tmp_path / "a.pth")


def test_weights_that_are_nan_are_refused(tmp_path):
    path = save(tmp_path / "a.pth", {}, state_dict={"weight": torch.tensor([torch.nan])})
    with pytest.raises(UserError, match="NaN"):
        read_checkpoint(path).load_into(torch.nn.PReLU())


def test_a_models_own_code_is_not_even_offered(tmp_path, monkeypatch):
    from transformers import AutoConfig

    asked = []
    monkeypatch.setattr("builtins.input", lambda question: asked.append(question) or "n")
    own = {"model_type": "mine", "auto_map": {"AutoConfig": "mine.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(own))
    with pytest.raises(UserError, match="custom code"):
        load_pretrained(AutoConfig, str(tmp_path))
    assert not asked
