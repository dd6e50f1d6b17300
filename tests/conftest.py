import shutil

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def cache_dir(tmp_path, monkeypatch):
    """Every test starts with an empty cache of its own."""
    monkeypatch.setenv("MMGROUND_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def _generated_once(tmp_path_factory):
    from helpers_runs import tiny_config

    from mmground.apis.runs import train
    from mmground.demo.generate import generate

    folder = tmp_path_factory.mktemp("generated")
    generate(folder / "data", {"train": 8, "val": 3, "test": 5})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MMGROUND_CACHE", str(folder / "cache"))
        train(tiny_config(folder / "data", folder / "run"))
    return folder


@pytest.fixture
def generated(_generated_once, tmp_path):
    """Copies, under tmp_path, of a small generated data set and its cache. Gives the data root."""
    for name in ("data", "cache"):
        shutil.copytree(_generated_once / name, tmp_path / name)
    return tmp_path / "data"


@pytest.fixture
def trained_run(_generated_once):
    """The work folder of ``tiny_config`` trained on ``generated``. Do not write to it."""
    return _generated_once / "run"
