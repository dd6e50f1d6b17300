"""Trainable heads. They take batches of features and read no files."""
