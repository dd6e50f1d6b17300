"""The parts that the moment retrievers share. Sequences are (batch, length, width) throughout."""
