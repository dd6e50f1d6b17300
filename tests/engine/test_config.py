import pytest

from mmground.engine.config import build_front_end, build_model, load_config, pipeline_steps
from mmground.errors import UserError
from mmground.registry import HOOKS, TRANSFORMS
from mmground.upstream.config_paths import shipped_config

STPRO = sorted(shipped_config("stpro").rglob("*.py"))


@pytest.mark.parametrize("path", STPRO, ids=lambda path: path.stem)
def test_every_stpro_config_builds(path):
    config = load_config(path)
    model, front_end = build_model(config), build_front_end(config)
    for step in pipeline_steps(config, training=True):
        assert callable(TRANSFORMS.build({k: v for k, v in step.items() if k != "phase"}))
    phases = {k: v for k, v in config.get("train_cfg", {}).get("phases", {}).items() if v}
    assert set(phases) == {name for name in ("trm", "srm") if getattr(model, name, None)}
    assert all(HOOKS.build(hook) for phase in phases.values() for hook in phase.get("hooks", []))
    assert front_end.detector or "srm" not in phases


def test_a_users_config_inherits_ours_and_the_data_root_reaches_every_path(tmp_path):
    mine = tmp_path / "mine.py"
    mine.write_text('_base_ = ["mmground::stpro/stpro_generated.py"]\nvocabulary = ["cat"]\n')
    front_end = build_front_end(load_config(mine, data_root=tmp_path / "a {b}"))
    assert front_end.vocabulary == ["cat"]
    assert front_end.detector.folder == str(tmp_path / "a {b}" / "detections")


def test_feature_folders_are_found_in_name_order_without_text_or_archives(tmp_path):
    root = tmp_path / "data [1]"
    for name in ("slowfast", "clip", "clip_text", "__MACOSX"):
        (root / "features" / name).mkdir(parents=True)
    for name in ("clip.tar.gz", "README.txt", "vgg.hdf5"):
        (root / "features" / name).touch()
    front_end = build_front_end(load_config("mmground::stpro/trm_custom.py", root))
    assert front_end.clip_source.sources == [
        str(root / "features" / n) for n in ("clip", "slowfast", "vgg.hdf5")
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"model.type": "Nope"}, "Nope"), ({"model.trm.wdith": 8}, "wdith")],
)
def test_a_mistyped_setting_is_named(options, message):
    with pytest.raises(UserError, match=message):
        build_model(load_config("mmground::stpro/trm_custom.py", options=options))
