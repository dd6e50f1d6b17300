"""Starting the process group, and waiting in it."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

import torch
from mmengine.dist import get_dist_info, get_rank, init_dist, is_distributed

T = TypeVar("T")

#: gloo reports a rank that has gone as a plain RuntimeError.
_LOST_RANK = re.compile(r"gloo.*(closed by peer|reset by peer|Broken pipe)", re.DOTALL)


@contextmanager
def process_group() -> Iterator[None]:
    """Work with the other ranks if torchrun started us: NCCL on GPUs, gloo on CPUs."""
    if "LOCAL_RANK" in os.environ and not is_distributed():
        if torch.cuda.is_available():
            init_dist("pytorch", backend="nccl")
        else:
            # mmengine's launcher selects a CUDA device whatever the backend.
            torch.distributed.init_process_group("gloo")
    try:
        yield
    except RuntimeError as error:
        if not _LOST_RANK.search(str(error)):
            raise
        raise ConnectionError(
            f"Rank {get_rank()} stops, because another has stopped. That one's output says why."
        ) from error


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
