"""Detectors: boxes with a score, a soft label and a feature each."""

from mmground.extractors.detectors.grounding_dino_hf import HFGroundingDINO
from mmground.extractors.detectors.grounding_dino_mmdet import MMDetGroundingDINO
from mmground.extractors.detectors.mot import MotDetections
from mmground.extractors.detectors.owlvit import OwlViT

__all__ = ["HFGroundingDINO", "MMDetGroundingDINO", "MotDetections", "OwlViT"]
