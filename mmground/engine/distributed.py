"""Starting the process group, and waiting in it."""

import os
from datetime import timedelta
from typing import Any

import torch
from mmengine.dist import init_dist, is_distributed


def start_process_group() -> str:
    """Join the other ranks if torchrun started us: NCCL on GPUs, gloo on CPUs.

    Returns:
        The name of mmengine's launcher.
    """
    if "LOCAL_RANK" not in os.environ:
        return "none"
    if not is_distributed():
        if torch.cuda.is_available():
            init_dist("pytorch", backend="nccl")
        else:
            # mmengine's launcher selects a CUDA device whatever the backend.
            torch.distributed.init_process_group("gloo")
    return "pytorch"


class PatientBarrier:
    """A meeting point after work that may outlast the collective time-out. Make it beforehand."""

    def __init__(self) -> None:
        self.group: Any = None
        if is_distributed():
            self.group = torch.distributed.new_group(backend="gloo", timeout=timedelta(days=14))

    def wait(self) -> None:
        if self.group is not None:
            torch.distributed.barrier(self.group)
