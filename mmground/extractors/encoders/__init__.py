"""Encoders of clips, crops, sentences and words."""
