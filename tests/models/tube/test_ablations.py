from pathlib import Path

import pytest

from mmground.apis.runs import evaluate, train
from mmground.engine.config import load_config

ABLATIONS = sorted((Path(__file__).parents[3] / "configs/stpro/ablations").glob("*.py"))


@pytest.mark.parametrize("path", ABLATIONS, ids=lambda path: path.stem)
def test_each_trains_and_is_scored(path, generated, tmp_path):
    config = load_config(path, generated, tmp_path / "run")
    light = load_config("mmground::stpro/stpro_generated.py")
    config.vocabulary = light.vocabulary
    config.front_end = {
        name: part and light.front_end[name] for name, part in config.front_end.items()
    }
    for name in ("trm", "srm"):
        if config.model[name]:
            config.model[name].update(light.model[name], width=16)
            config.train_cfg.phases[name].epochs = 1
    scores = evaluate(config, train(config))
    assert scores["mIoU"] > 0
    assert ("m_vIoU" in scores) == bool(config.model.srm)
