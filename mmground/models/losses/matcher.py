"""One-to-one matching of queries and targets."""

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor


def match(cost: Tensor, mask: Tensor) -> Tensor:
    """The cheapest matching for every layer and sample, in one trip to the host.

    Args:
        cost: (layers, B, Q, W) of giving each target to each query.
        mask: (B, W), True for real targets.

    Returns:
        (layers, B, Q, W), True where matched. With more targets than queries, some get none.
    """
    # A diverged model must show as a NaN loss, not as an error from the solver.
    cost = cost.detach().nan_to_num(0, 0, 0).masked_fill(~mask[:, None], torch.inf)
    costs = cost.cpu().numpy()
    real = np.isfinite(costs[0, :, 0])
    # A lone target takes its cheapest query; only the other samples need the solver.
    matched = (np.arange(costs.shape[2])[:, None] == costs.argmin(2, keepdims=True)) & real[:, None]
    for sample in np.flatnonzero(real.sum(1) > 1):
        targets = np.flatnonzero(real[sample])
        matched[:, sample] = False
        for layer, table in enumerate(costs[:, sample][..., targets]):
            queries, columns = linear_sum_assignment(table)
            matched[layer, sample, queries, targets[columns]] = True
    return torch.from_numpy(matched).to(cost.device, non_blocking=True)
