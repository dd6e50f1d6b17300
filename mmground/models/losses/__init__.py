"""The losses that the moment retrievers share. Padding never counts."""
