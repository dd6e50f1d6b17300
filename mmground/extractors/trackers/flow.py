"""The camera's motion between two pictures, from sparse optical flow."""

import cv2
import numpy as np

LONGEST_SIDE = 320
_CELL = 20
_BAND_ROWS = 60
_LEAST_CORNER_STRENGTH = 2e-4
# The background is what moves as one in this share of the cells; actors are taken to fill less.
_LEAST_SUPPORT = 0.25


def _corner_strengths(grey: np.ndarray) -> np.ndarray:
    """OpenCV's, a band at a time. Its scratch memory for a whole picture goes back to the system
    after each call, and faulting it in again takes longer than the work."""
    reach = 2  # A 3x3 sum of 3x3 gradients.
    bands = []
    for top in range(0, len(grey), _BAND_ROWS):
        above = min(top, reach)
        band = cv2.cornerMinEigenVal(grey[top - above : top + _BAND_ROWS + reach], 3)
        bands.append(band[above : above + _BAND_ROWS])
    return np.vstack(bands)


def _corners(grey: np.ndarray) -> tuple[np.ndarray, int]:
    """The best corner of each cell that has one, (N, 2) x, y, and the number of cells.

    One vote a cell: a richly textured actor cannot outvote a plainer background.
    """
    rows, columns = grey.shape[0] // _CELL, grey.shape[1] // _CELL
    strength = _corner_strengths(grey)[: rows * _CELL, : columns * _CELL]
    squares = strength.reshape(rows, _CELL, columns, _CELL).swapaxes(1, 2)
    cells = squares.reshape(rows, columns, _CELL**2)
    row, column = np.nonzero(cells.max(axis=2) > _LEAST_CORNER_STRENGTH)
    y, x = np.divmod(cells.argmax(axis=2)[row, column], _CELL)
    points = np.stack([column * _CELL + x, row * _CELL + y], axis=1)
    return points.astype(np.float32), rows * columns


def estimate_motion(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The (2, 3) shift, turn and zoom between two grey pictures; none if it cannot be told."""
    points, cells = _corners(before)
    needed = max(_LEAST_SUPPORT * cells, 4)
    if len(points) >= needed:
        moved, found, _ = cv2.calcOpticalFlowPyrLK(
            before,
            after,
            points,
            None,
            winSize=(16, 16),
            maxLevel=3,
            criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03),
        )
        found = found[:, 0] == 1
        if found.sum() >= needed:
            # Near and far things part ways in proportion to how far the camera has gone.
            tolerance = 2 + float(np.median(np.abs(moved - points)[found].max(axis=1))) / 4
            affine, inliers = cv2.estimateAffinePartial2D(
                points[found], moved[found], ransacReprojThreshold=min(tolerance, 6), maxIters=200
            )
            if affine is not None and inliers.sum() >= needed:
                return affine
    return np.eye(2, 3)
