import pytest
from transformers import AutoConfig, BertConfig

from mmground.extractors.base import load_pretrained
from mmground.extractors.encoders.clip_text import CLIPTextEncoder


@pytest.mark.parametrize("root", ["{home}/my models", "~/my models"])
def test_a_local_copy_is_loaded_under_its_hub_name(tmp_path, monkeypatch, root):
    BertConfig(hidden_size=24).save_pretrained(tmp_path / "my models/someone/model")
    encoder = CLIPTextEncoder(model="someone/model")
    by_name = encoder.settings()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("MMGROUND_MODELS", root.format(home=tmp_path))
    assert not list(encoder.missing())
    assert load_pretrained(AutoConfig, encoder.model).hidden_size == 24
    assert encoder.settings() == by_name
