"""How well two detectors' results agree."""

from collections.abc import Mapping, Sequence

import numpy as np

#: For each frame, (N, 4) boxes and (N,) scores.
Found = Sequence[tuple[np.ndarray, np.ndarray]]


def agreement(expected: Found, given: Found) -> dict[str, float]:
    """Errors of the given box nearest to each expected one, at its worst edge, and of its score."""
    pixels: list[float] = []
    points: list[float] = []
    for (boxes, scores), (our_boxes, our_scores) in zip(expected, given, strict=True):
        box_errors = np.abs(boxes[:, None] - our_boxes).max(axis=2)
        score_errors = np.abs(scores[:, None] - our_scores)
        # A model may give one box twice, so the score takes part in the pairing.
        nearest = np.arange(len(boxes)), (box_errors + 100 * score_errors).argmin(axis=1)
        pixels.extend(box_errors[nearest])
        points.extend(score_errors[nearest])
    return {
        "boxes": len(pixels),
        "median_pixel_error": float(np.median(pixels)),
        "largest_pixel_error": float(np.max(pixels)),
        "median_score_error": float(np.median(points)),
        "largest_score_error": float(np.max(points)),
    }


def check_rounding(figures: Mapping[str, float]) -> None:
    """Exit unless rounding explains the errors that ``agreement`` gave."""
    if not (figures["largest_pixel_error"] <= 0.1 and figures["largest_score_error"] <= 1e-3):
        raise SystemExit("The boxes differ from the peer's.")
