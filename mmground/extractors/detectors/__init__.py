"""Detectors: boxes with a score, a soft label and a feature each."""

from mmground.extractors.detectors.mot import MotDetections
from mmground.extractors.detectors.owlvit import OwlViT

__all__ = ["MotDetections", "OwlViT"]
