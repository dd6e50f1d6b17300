"""Importing this registers every extractor that ships with the package."""

from mmground.extractors import detectors, encoders, language, trackers

__all__ = ["detectors", "encoders", "language", "trackers"]
