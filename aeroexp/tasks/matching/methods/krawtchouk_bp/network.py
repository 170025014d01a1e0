"""The paper's network: one hidden layer, logistic units, back-propagation at an adaptive rate."""

import math
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from aeroexp.seeding import rng_for
from aeroexp.trainers.trainer import Trainer

# The usual adaptive rule: speed up while the error falls, and take back a step that raises it.
# The rise counts from the lowest error so far, or many small ones would undo the whole training.
_FASTER, _SLOWER, _TOLERATED_RISE = 1.05, 0.7, 1.04
_CURVE_STEP = 1.15  # the curve is logged at epochs this factor apart


@dataclass
class BPNetwork:
    extra_units: Annotated[int, Field(ge=1)] = 3
    initial_weights: tuple[float, float] = (0.1, 0.4)
    learning_rate: PositiveFloat = 0.5
    momentum: Annotated[float, Field(ge=0, lt=1)] = 0.9
    target_error: NonNegativeFloat = 1e-4
    epochs: PositiveInt = 5000

    def fit(self, inputs: np.ndarray, targets: np.ndarray, trainer: Trainer) -> Self:
        """Full-batch descent on the mean squared error, for (n, t) inputs and (n, r) bits."""
        t, r = inputs.shape[1], targets.shape[1]
        hidden = round(math.sqrt(t + r)) + self.extra_units
        rng = rng_for(trainer.seed, "weights")
        shapes = ((t + 1, hidden), (hidden + 1, r))  # a layer's last row is its bias
        self.layers_ = [rng.uniform(*self.initial_weights, shape) for shape in shapes]
        error, gradients = error_and_gradients(self.layers_, inputs, targets)
        rate, steps = self.learning_rate, [np.zeros(shape) for shape in shapes]
        next_logged, lowest = 1.0, error
        for epoch in range(1, self.epochs + 1):
            steps = [self.momentum * s - rate * g for s, g in zip(steps, gradients, strict=True)]
            trial = [layer + step for layer, step in zip(self.layers_, steps, strict=True)]
            new_error, new_gradients = error_and_gradients(trial, inputs, targets)
            if new_error <= _TOLERATED_RISE * lowest:
                rate *= _FASTER if new_error < error else 1
                self.layers_, error, gradients = trial, new_error, new_gradients
                lowest = min(lowest, error)
            else:
                rate, steps = rate * _SLOWER, [np.zeros(shape) for shape in shapes]
            done = error <= self.target_error or epoch == self.epochs
            if done or epoch >= next_logged:
                trainer.log({"train/loss": error, "train/learning_rate": rate}, epoch)
                next_logged = epoch * _CURVE_STEP
            if done:
                break
        self.error_, self.epochs_ = error, epoch
        return self

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        """Each output, between 0 and 1."""
        return _layer(_layer(inputs, self.layers_[0]), self.layers_[1])


def error_and_gradients(
    layers: list[np.ndarray], inputs: np.ndarray, targets: np.ndarray
) -> tuple[float, list[np.ndarray]]:
    hidden = _layer(inputs, layers[0])
    outputs = _layer(hidden, layers[1])
    misses = outputs - targets
    late = misses * outputs * (1 - outputs) * (2 / misses.size)
    early = (late @ layers[1][:-1].T) * hidden * (1 - hidden)
    gradients = [np.vstack([x.T @ d, d.sum(axis=0)]) for x, d in ((inputs, early), (hidden, late))]
    return float(np.vdot(misses, misses)) / misses.size, gradients


def _layer(inputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The logistic function, written so that it cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * (inputs @ weights[:-1] + weights[-1]))
