import torch
from helpers_moments import write_feature_folders

from mmground.apis.runs import train
from mmground.engine.checkpoint import read_checkpoint
from mmground.engine.config import load_config


def test_taskweave_saves_an_average_over_epochs_and_resumes_it(tmp_path):
    options = write_feature_folders(tmp_path) | {"model.feedback_epoch": 1}

    def run(folder, epochs, resume=False):
        settings = options | {"train_cfg.max_epochs": epochs}
        name = "mmground::taskweave/taskweave_qvhighlights.py"
        return read_checkpoint(
            train(load_config(name, tmp_path, tmp_path / folder, settings), resume)
        )

    first, resumed, unbroken = run("a", 1), run("a", 2, resume=True), run("b", 2)
    # mmengine stores the average as the model, and the raw weights under the average's key.
    raw, key = unbroken.content["ema_state_dict"], "moment_input.weight"
    wanted = 0.9 * first.content["state_dict"][key] + 0.1 * raw[f"module.{key}"]
    assert not torch.equal(raw[f"module.{key}"], first.content["state_dict"][key])
    torch.testing.assert_close(unbroken.content["state_dict"][key], wanted, atol=1e-7, rtol=0)
    torch.testing.assert_close(resumed.content["state_dict"], unbroken.content["state_dict"])
