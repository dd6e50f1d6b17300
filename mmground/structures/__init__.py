"""Plain data and geometry, on NumPy alone."""
