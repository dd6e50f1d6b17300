"""A generated data set, and a run of the whole toolbox on it."""
