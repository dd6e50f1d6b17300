"""Trainable heads. They take batches of features and read no files."""

from mmground.models import boundary, moment, tube

__all__ = ["boundary", "moment", "tube"]
