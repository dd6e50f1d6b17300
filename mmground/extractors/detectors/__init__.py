"""Detectors: boxes with a score, a soft label and a feature each."""

from mmground.extractors.detectors.mot import MotDetections

__all__ = ["MotDetections"]
