"""Frozen models and rules that run once over a video or sentence; their output is cached."""
