"""Starting the process group, and waiting in it."""

import os
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, TypeVar

import torch
from mmengine.dist import get_dist_info, init_dist, is_distributed

T = TypeVar("T")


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


def share_cached_work(work: Callable[[Sequence[T]], object], items: Sequence[T]) -> None:
    """Have each of several ranks fill the cache for its share of ``items``, and wait for all."""
    rank, world_size = get_dist_info()
    if world_size > 1:
        barrier = PatientBarrier()
        work(items[rank::world_size])
        barrier.wait()
