"""The order in which samples are drawn, and their split across ranks."""

from collections.abc import Iterator

import numpy as np
from mmengine.dist import get_dist_info
from torch.utils.data import Sampler

from mmground.datasets.dataset import Draw, GroundingDataset
from mmground.registry import DATA_SAMPLERS


@DATA_SAMPLERS.register_module()
class TrainSampler(Sampler[Draw]):
    """Shuffles ``draws``, which a curriculum may replace between epochs.

    The order depends on the seed and the epoch alone. N ranks see, in each step, the samples
    that one rank would see with N times the batch size.

    Args:
        bucket_batches: Sort each run of this many batches by video length, to pad less.
    """

    def __init__(
        self, dataset: GroundingDataset, batch_size: int, seed: int, bucket_batches: int = 1
    ) -> None:
        self.rank, self.world_size = get_dist_info()
        self.draws = [Draw(row) for row in range(len(dataset))]
        self.step_size = batch_size * self.world_size
        self.bucket_size = self.step_size * bucket_batches
        self.lengths = dataset.clip_counts() if bucket_batches > 1 else np.zeros(len(dataset))
        self.seed = seed
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return -(-len(self.draws) // self.world_size)

    def __iter__(self) -> Iterator[Draw]:
        rng = np.random.default_rng([self.seed, self.epoch])
        # Ranks must take the same number of steps, so a few draws repeat to fill the last one.
        order = np.resize(rng.permutation(len(self.draws)), len(self) * self.world_size)
        full, rest = np.split(order, [len(order) - len(order) % self.step_size])
        lengths = self.lengths[[self.draws[index].row for index in full]]
        full = full[np.lexsort((lengths, np.arange(len(full)) // self.bucket_size))]
        steps = rng.permutation(full.reshape(-1, self.step_size))
        for index in np.append(steps, rest)[self.rank :: self.world_size]:
            yield self.draws[index]._replace(seed=(self.seed, self.epoch))


@DATA_SAMPLERS.register_module()
class EvalSampler(Sampler[Draw]):
    """Every row exactly once over all ranks, sorted by video length to pad less.

    The longest come first, so that later batches fit in the memory that those have freed. A
    video's rows stay together, so that a model can share work between them.
    """

    def __init__(self, dataset: GroundingDataset, batch_size: int, seed: int) -> None:
        rank, world_size = get_dist_info()
        counts = dataset.clip_counts()
        order = sorted(range(len(dataset)), key=lambda row: (-counts[row], dataset.rows[row].vid))
        self.draws = [Draw(row) for row in order[rank::world_size]]

    def __len__(self) -> int:
        return len(self.draws)

    def __iter__(self) -> Iterator[Draw]:
        return iter(self.draws)
