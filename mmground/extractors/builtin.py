"""Importing this registers every extractor that ships with the package."""

from mmground.extractors import detectors, encoders, front_end, language, trackers

__all__ = ["detectors", "encoders", "front_end", "language", "trackers"]
