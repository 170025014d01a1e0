"""Where to look next: three guesses, each weighted by how well it has done lately."""

import numpy as np

from aeroexp.vision.camera_motion import CameraMotion

_FIRST_ERRORS = np.array([0.02, 0.02, 0.01])  # mean squares, over the target's area
_LEAST_ERROR = 1e-3
_LEVELS = 2  # of thumbnails; a search window needs no more exact a place
_ERROR_RATE, _VELOCITY_RATE = 0.2, 0.6
_DRAG = 0.6  # a frame, on a target that is not seen


class Predictor:
    """The target stays put, keeps its velocity in the picture, or keeps it over the scene.

    The first suits a camera that follows it, and the last a camera that shakes.
    """

    def __init__(self, frame: np.ndarray) -> None:
        self._camera = CameraMotion(frame, levels=_LEVELS)
        self._velocities, self._errors = np.zeros((3, 2)), _FIRST_ERRORS.copy()

    def predict(self, frame: np.ndarray, centre: np.ndarray) -> np.ndarray:
        x, y = centre.tolist()
        carried = self._camera.advance(frame, y).moved((x, y))
        self._guesses = np.array([centre, centre, carried]) + self._velocities
        weights = self._errors**-2
        return weights @ self._guesses / weights.sum()

    def detected(self, centre: np.ndarray, size: np.ndarray) -> None:
        misses = centre - self._guesses
        errors = np.square(misses).sum(axis=1) / size.prod() + _LEAST_ERROR
        self._errors += _ERROR_RATE * (errors - self._errors)
        self._velocities[1:] += _VELOCITY_RATE * misses[1:]

    def missed(self) -> None:
        self._velocities *= _DRAG
