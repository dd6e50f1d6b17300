import json
import os
import resource

import pytest
import torch
from mmengine.config import Config

from mmground.engine.checkpoint import read_checkpoint, write_checkpoint
from mmground.errors import UserError

CONTENT = {"state_dict": {"weight": torch.ones(2)}}
LLM = dict(type="EndpointLLM", model="m", url="http://127.0.0.1:9/v1", replies="mine.jsonl")


def save_with_config(path, config, version=1):
    meta = {"format_version": version, "config": json.dumps(config), "features": "{}"}
    torch.save(CONTENT | {"meta": meta}, path)
    return path


def test_a_checkpoint_is_plain_data_with_its_config(trained_run):
    meta = torch.load(trained_run / "epoch_8.pth", weights_only=True)["meta"]
    assert meta["format_version"] == 1
    assert json.loads(meta["config"])["model"]["trm"]["width"] == 16
    assert json.loads(meta["features"])["clip"][0]["type"] == "ColorHistogram"


def test_an_endpoint_is_neither_written_nor_read(tmp_path):
    config = {"front_end": {"parser": {"llm": LLM}}, "custom_imports": {"imports": ["x"]}}
    write_checkpoint(tmp_path / "ours.pth", CONTENT, Config(config | {"custom_imports": None}), {})
    assert b"127.0.0.1" not in (tmp_path / "ours.pth").read_bytes()
    read = read_checkpoint(save_with_config(tmp_path / "theirs.pth", config)).config
    assert read.to_dict() == {
        "front_end": {"parser": {"llm": {"type": "EndpointLLM", "model": "m"}}}
    }


def test_a_stored_config_cannot_name_code(tmp_path):
    config = {"pipeline": [{"type": "pathlib.Path"}]}
    with pytest.raises(UserError, match="not registered"):
        read_checkpoint(save_with_config(tmp_path / "a.pth", config))


def test_a_pickled_call_is_not_run(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"meta": MakesFolder()}, tmp_path / "a.pth")
    with pytest.raises(UserError, match="not an mmground checkpoint"):
        read_checkpoint(tmp_path / "a.pth")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("keep", [0, 10, 700])
def test_a_cut_off_checkpoint_is_named(tmp_path, keep):
    path = save_with_config(tmp_path / "a.pth", {})
    path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(UserError, match=r"a\.pth is damaged"):
        read_checkpoint(path)


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    with pytest.raises(UserError, match="upgrade"):
        read_checkpoint(save_with_config(tmp_path / "a.pth", {}, version=2))


def test_a_full_disk_leaves_the_old_checkpoint_whole(tmp_path):
    path = tmp_path / "run" / "a.pth"
    write_checkpoint(path, CONTENT, Config(), {})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            write_checkpoint(path, {"state_dict": {"weight": torch.ones(10**5)}}, Config(), {})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(path.parent.iterdir()) == [path]
    assert read_checkpoint(path).content["state_dict"]["weight"].tolist() == [1, 1]
