"""Moment, highlight and tube metrics, on NumPy alone."""

from mmground.evaluation.scoring import score_predictions

__all__ = ["score_predictions"]
