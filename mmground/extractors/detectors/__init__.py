"""Detectors: boxes with a score, a soft label and a feature each."""
