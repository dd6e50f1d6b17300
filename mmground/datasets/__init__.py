"""Data sets, transforms and samplers."""

from mmground.datasets import transforms
from mmground.datasets.collate import collate
from mmground.datasets.dataset import Draw, GroundingDataset, Sample
from mmground.datasets.sampler import EvalSampler, TrainSampler

__all__ = [
    "Draw",
    "EvalSampler",
    "GroundingDataset",
    "Sample",
    "TrainSampler",
    "collate",
    "transforms",
]
