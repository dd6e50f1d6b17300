"""Small generated data and configs for whole runs."""

import torch

from mmground.engine.checkpoint import read_checkpoint
from mmground.engine.config import load_config

TINY = {
    "model.trm.width": 16,
    "model.trm.dropout": 0.1,
    "model.srm.width": 16,
    "train_dataloader.batch_size": 4,
    "train_cfg.phases.trm.stages": 2,
    "train_cfg.phases.trm.epochs": 2,
    "train_cfg.phases.srm.stages": 2,
    "train_cfg.phases.srm.epochs": 2,
    "default_hooks.checkpoint.max_keep_ckpts": -1,
}


def tiny_config(data_root, work_dir, options=None):
    name = "mmground::stpro/stpro_generated.py"
    return load_config(name, data_root, work_dir, TINY | (options or {}))


def as_flags(options):
    return ["--cfg-options", *(f"{key}={value}" for key, value in options.items())]


def weights(path):
    return read_checkpoint(path).content["state_dict"]


def same_weights(first, second):
    first, second = weights(first), weights(second)
    return all(torch.equal(first[name], second[name]) for name in first)
