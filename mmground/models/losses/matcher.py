"""One-to-one matching of queries and targets."""

import numpy as np
import torch
import torch.nn.functional as F
from scipy.optimize import linear_sum_assignment
from torch import Tensor

# On a GPU, the work doubles with each of the fewer, and each of the more costs a few kernels.
_MOST_OF_THE_FEWER, _MOST_OF_THE_MORE = 10, 32


def match(cost: Tensor, mask: Tensor) -> Tensor:
    """The cheapest matching for every layer and sample.

    Args:
        cost: (layers, B, Q, W) of giving each target to each query.
        mask: (B, W), True for real targets.

    Returns:
        (layers, B, Q, W), True where matched. With more targets than queries, some get none.
    """
    # A diverged model must show as a NaN loss, not as an error from the solver.
    cost = cost.detach().nan_to_num(0, 0, 0)
    fewer, more = sorted(cost.shape[2:])
    small = fewer <= _MOST_OF_THE_FEWER and more <= _MOST_OF_THE_MORE
    on_host = cost.is_cpu or cost.is_mps or not small  # Apple's GPUs have no float64.
    return (match_on_host if on_host else match_on_device)(cost, mask)


def match_on_host(cost: Tensor, mask: Tensor) -> Tensor:
    """Any size, in one trip to the host."""
    costs = cost.masked_fill(~mask[:, None], torch.inf).cpu().numpy()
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


def match_on_device(cost: Tensor, mask: Tensor) -> Tensor:
    """Small sizes, in a fixed series of kernels that the host does not wait for."""
    cost, real = cost.double(), mask[:, None]
    # Padding is dearer than any change among the real pairs, so it takes only what is left.
    cost = cost.where(real, 2 * cost.abs().sum((2, 3), keepdim=True) + 1)
    queries, targets = cost.shape[2:]
    return real & (_fill_columns(cost) if targets <= queries else _fill_columns(cost.mT).mT)


def _fill_columns(cost: Tensor) -> Tensor:
    """Give each column of (..., rows, columns) costs a row of its own, by dynamic programming.

    A state is a set of filled columns, as bits. Each row in turn fills one more column, or none.
    """
    columns = cost.shape[-1]
    full = 2**columns - 1
    states = torch.arange(full + 1, device=cost.device)[:, None]
    choices = torch.arange(columns + 1, device=cost.device)
    bits = (2**choices) & full  # The last choice fills nothing.
    before, barred = states ^ bits, torch.where(states & bits == bits, 0, torch.inf)
    cheapest = torch.where(states[:, 0] == 0, 0, torch.inf)
    best_choices = []
    for row in F.pad(cost, (0, 1)).unbind(-2):
        cheapest, choice = (cheapest[..., before] + barred + row[..., None, :]).min(-1)
        best_choices.append(choice)
    state, chosen = torch.full_like(best_choices[0][..., :1], full), []
    for choice in reversed(best_choices):
        chosen.append(choice.gather(-1, state))
        state = state ^ bits[chosen[-1]]
    return torch.stack(chosen[::-1], -2) == choices[:-1]
