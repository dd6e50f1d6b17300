"""Inference-only forms of the detectors' layers: the same functions, computed with less work.

Each is built from the layer that it replaces, with its weights loaded and on their device.
"""
