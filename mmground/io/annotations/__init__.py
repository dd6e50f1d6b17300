"""Annotation files of every supported format, read into the one row format."""

from mmground.io.annotations.reading import read_annotations
from mmground.io.annotations.records import Annotations, Fault

__all__ = ["Annotations", "Fault", "read_annotations"]
