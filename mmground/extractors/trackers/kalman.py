"""A constant-velocity Kalman filter on many boxes at once, in seconds."""

import numpy as np

# Standard deviations for centre x, centre y, width and height, as shares of the box's size.
_MEASUREMENT = np.array([0.07, 0.07, 0.15, 0.15])
_FIRST_VELOCITY = np.array([1.2, 0.9, 0.1, 0.1])  # a second
_VELOCITY_DRIFT = np.array([0.2, 0.15, 0.03, 0.03])  # gained in a second
_VALUE_DRIFT = 0.05  # gained in a second
# Degrees of freedom of the errors' t distribution. Real boxes jump more often than Gaussian ones.
_FREEDOM = 4


def _centre_form(boxes: np.ndarray) -> np.ndarray:
    return np.hstack([(boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]])


def _size(values: np.ndarray) -> np.ndarray:
    """(N, 1) side of a square with the box's area, a pixel at least."""
    return np.sqrt(np.maximum(values[:, 2:3], 1) * np.maximum(values[:, 3:], 1))


class BoxFilters:
    """N filters on centre x, centre y, width and height. Boxes come as (N, 4) corners.

    The four coordinates are independent, so each covariance is three numbers and no matrix is
    inverted. ``state`` is (5, N, 4): value, velocity, the value's variance, their covariance and
    the velocity's variance.
    """

    def __init__(self, agility: float) -> None:
        """``agility`` scales how fast objects may change course and shape; 1 suits walkers."""
        self.agility = agility
        self.state = np.empty((5, 0, 4))

    def add(self, boxes: np.ndarray) -> None:
        values = _centre_form(boxes)
        size, zeros = _size(values), np.zeros_like(values)
        velocity_variance = self.agility * (_FIRST_VELOCITY * size) ** 2
        new = [values, zeros, (_MEASUREMENT * size) ** 2, zeros, velocity_variance]
        self.state = np.concatenate([self.state, new], axis=1)

    def keep(self, kept: np.ndarray) -> None:
        self.state = self.state[:, kept]

    def predict(self, seconds: float) -> None:
        value, velocity, variance, covariance, velocity_variance = self.state
        size = self.agility * _size(value)
        drift = (_VELOCITY_DRIFT * size) ** 2 * seconds
        value += seconds * velocity
        variance += 2 * seconds * covariance + seconds**2 * (velocity_variance + drift / 3)
        variance += (_VALUE_DRIFT * size) ** 2 * seconds
        covariance += seconds * (velocity_variance + drift / 2)
        velocity_variance += drift

    def move_with_camera(self, affine: np.ndarray) -> None:
        """Apply a (2, 3) shift, turn and zoom of the picture."""
        zoom = np.hypot(*affine[:, 0])
        self.state[:2, :, :2] = self.state[:2, :, :2] @ affine[:, :2].T
        self.state[0, :, :2] += affine[:, 2]
        self.state[:2, :, 2:] *= zoom
        self.state[2:] *= zoom**2

    def surprise(self, boxes: np.ndarray) -> np.ndarray:
        """(N, M) negative log-likelihood of M boxes; 0 for an exact hit of a certain filter.

        It rises with the filter's own doubt, so a track long lost cannot outbid one just seen.
        """
        value, _, variance = self.state[:3]
        measured = _centre_form(boxes)
        noise = (_MEASUREMENT * _size(value)) ** 2
        spread = variance + noise
        squared = (measured - value[:, None]) ** 2 / spread[:, None]
        misfit = (_FREEDOM + 1) / 2 * np.log1p(squared / _FREEDOM).sum(axis=2)
        return misfit + np.log(spread / noise).sum(axis=1, keepdims=True) / 2

    def update(self, rows: np.ndarray, boxes: np.ndarray) -> None:
        value, velocity, variance, covariance, velocity_variance = self.state[:, rows]
        measured = _centre_form(boxes)
        spread = variance + (_MEASUREMENT * _size(measured)) ** 2
        gain, velocity_gain, error = variance / spread, covariance / spread, measured - value
        self.state[:, rows] = [
            value + gain * error,
            velocity + velocity_gain * error,
            (1 - gain) * variance,
            (1 - gain) * covariance,
            velocity_variance - velocity_gain * covariance,
        ]
