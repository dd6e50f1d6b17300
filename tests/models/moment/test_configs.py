import pytest
import torch

from mmground.engine.config import build_front_end, build_model, load_config

MODELS = {
    "moment_detr/moment_detr": "MomentDETR",
    "qd_detr/qd_detr": "QDDETR",
    "eatr/eatr": "EaTR",
    "taskweave/taskweave_hd2mr": "TaskWeave",
    "uvcom/uvcom": "UVCOM",
    "cg_detr/cg_detr": "CGDETR",
}
CLIP_SECONDS = {"qvhighlights": 2, "charades": 1, "tacos": 2, "custom": 1}


@pytest.mark.parametrize("data", CLIP_SECONDS)
@pytest.mark.parametrize("stem", MODELS)
def test_every_config_builds_and_benchmarks_keep_lighthouses_protocol(stem, data):
    config, benchmark = load_config(f"mmground::{stem}_{data}.py"), data != "custom"
    with torch.device("meta"):
        model = build_model(config)
    assert type(model).__name__ == MODELS[stem]
    assert model.feature_widths()["clips"] == (512 + 2304 if benchmark else 512)
    assert build_front_end(config).clip_source.clip_seconds == CLIP_SECONDS[data]
    assert model.round_to_clips == benchmark
    assert config.default_hooks.checkpoint.save_best == ("mAP" if benchmark else None)
