"""Pipeline steps. Each takes a sample and gives it back with more in it."""

from mmground.datasets.transforms import clips, text, tubelets

__all__ = ["clips", "text", "tubelets"]
from mmground.datasets.transforms import moment as moment
from mmground.datasets.transforms import expansion as expansion
from mmground.datasets.transforms import search as search
