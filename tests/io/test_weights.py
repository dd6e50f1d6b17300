import argparse
from collections import defaultdict

import numpy as np
import pytest
import torch
from mmengine.config import ConfigDict
from mmengine.logging import HistoryBuffer

from mmground.errors import UserError
from mmground.io.weights import load_foreign_checkpoint


class EasyDict(dict):
    def __init__(self, **items):
        super().__init__(items)
        vars(self).update(items)


class MakesFile:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return open, (self.path, "w")


def test_weights_and_options_are_read_past_other_objects(tmp_path):
    saved = {
        "model": {"w": torch.arange(3.0)},
        "opt": EasyDict(width=256),
        "args": argparse.Namespace(heads=8),
        "cfg": ConfigDict(depth=2),
        "others": [HistoryBuffer([1.0], [1]), np.float64(2), np.zeros(2), defaultdict(list, a=[1])],
    }
    torch.save(saved, tmp_path / "a.pth")
    loaded = load_foreign_checkpoint(tmp_path / "a.pth")
    assert loaded["model"]["w"].tolist() == [0, 1, 2]
    assert (loaded["opt"], loaded["args"].heads, loaded["cfg"]) == ({"width": 256}, 8, {"depth": 2})


def test_the_old_format_loads(tmp_path):
    torch.save({"w": torch.ones(2)}, tmp_path / "a.pt", _use_new_zipfile_serialization=False)
    assert load_foreign_checkpoint(tmp_path / "a.pt")["w"].tolist() == [1, 1]


def test_no_code_runs(tmp_path):
    saved = {"w": 1, "object": MakesFile(tmp_path / "made")}
    torch.save(saved, tmp_path / "new.pt")
    torch.save(saved, tmp_path / "old.pt", _use_new_zipfile_serialization=False)
    assert load_foreign_checkpoint(tmp_path / "new.pt")["w"] == 1
    with pytest.raises(UserError, match=r"old\.pt"):
        load_foreign_checkpoint(tmp_path / "old.pt")
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("name", ["absent", "empty", "page", "cut", "tensor"])
def test_other_files_are_named(tmp_path, name):
    torch.save(torch.ones(500), tmp_path / "tensor")
    (tmp_path / "cut").write_bytes((tmp_path / "tensor").read_bytes()[:900])
    (tmp_path / "page").write_text("<html>Not found</html>")
    (tmp_path / "empty").touch()
    with pytest.raises(UserError, match=f"{name}: "):
        load_foreign_checkpoint(tmp_path / name)
