"""Linking detections into tracks."""

from mmground.extractors.trackers.botsort import BoTSORT
from mmground.extractors.trackers.camera import CameraMotion

__all__ = ["BoTSORT", "CameraMotion"]
