"""Pipeline steps. Each takes a sample and gives it back with more in it."""

from mmground.datasets.transforms import clips, expansion, moment, search, text, tubelets

__all__ = ["clips", "expansion", "moment", "search", "text", "tubelets"]
