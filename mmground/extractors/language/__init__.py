"""Sentence parsers and LLMs."""
