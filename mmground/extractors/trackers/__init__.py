"""Linking detections into tracks."""
