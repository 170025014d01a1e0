"""LIBLINEAR's default machine, solved by its dual coordinate descent (Hsieh et al., 2008).

For each class against the rest it minimises ½(‖w‖² + b²) + C Σ max(0, 1 − y(w·x + b))², as
scikit-learn's `LinearSVC` does. All classes share one Gram matrix, on which a step costs n, not d.
"""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import float32, njit

from aeroexp.resources import thread_map

_LARGEST_GRAM = 12_000  # samples: 576 MB
_TOLERANCE = 1e-2  # on the projected gradient; LIBLINEAR's is 0.1
_SWEEPS = 2000


@dataclass
class LinearSvm:
    C: float = 1.0

    def fit(self, vectors: np.ndarray, targets: np.ndarray) -> Self:
        """`vectors` is (n, d). `targets` is (n, classes): 1 present, 0 absent, -1 ignored."""
        vectors = np.ascontiguousarray(vectors, np.float32)
        signs = np.where(targets < 0, 0, 2 * targets - 1).T.astype(np.float32, order="C")
        on_gram = len(vectors) <= min(_LARGEST_GRAM, 8 * vectors.shape[1])
        rows = vectors @ vectors.T if on_gram else vectors
        norms = np.vecdot(vectors, vectors)

        # A class seen from one side only has no boundary: it lies on that side's margin.
        two_sided = (signs.max(axis=1) > 0) & (signs.min(axis=1) < 0)
        solved = thread_map(
            lambda y: _descend(rows, norms, y, float(self.C), on_gram), signs[two_sided]
        )
        if not all(converged for _, converged in solved):
            warnings.warn(f"The SVM has not converged at C={self.C}; lower it.", stacklevel=2)
        duals = np.zeros_like(signs)
        duals[two_sided] = np.reshape([dual for dual, _ in solved], (-1, len(vectors)))
        self.weights_ = duals @ vectors
        one_side = np.where(signs.max(axis=1) > 0, 1, -1)
        self.bias_ = np.where(two_sided, duals.sum(axis=1), one_side).astype(np.float32)
        return self

    def margins(self, vectors: np.ndarray) -> np.ndarray:
        """(n, classes)."""
        return vectors @ self.weights_.T + self.bias_


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _descend(
    rows: np.ndarray, norms: np.ndarray, y: np.ndarray, C: float, on_gram: bool
) -> tuple[np.ndarray, bool]:
    """α·y for one class. `total` is Σ α y rows: each sample's w·x on a Gram matrix, else w."""
    n = len(y)
    alpha, total = np.zeros(n, np.float32), np.zeros(rows.shape[1], np.float32)
    order = np.arange(n)
    bias, ridge, state, active = 0.0, 0.5 / C, 1, n
    slack = np.inf  # a sample this far beyond the margin rests until the others have converged
    for _ in range(_SWEEPS):
        worst, whole, at = 0.0, active == n, 0
        while at < active:
            state = state * 48271 % 2147483647  # its own generator: the same order in any thread
            pick = at + state % (active - at)
            i = order[pick]
            order[pick], order[at] = order[at], i
            row, output = rows[i], total[i] if on_gram else float32(0)
            for j in range(0 if on_gram else len(row)):
                output += row[j] * total[j]
            gradient = y[i] * (output + bias) - 1 + ridge * alpha[i]
            if y[i] == 0 or (alpha[i] == 0 and gradient > slack):
                active -= 1
                order[at], order[active] = order[active], i
                continue
            at += 1
            violation = abs(gradient) if alpha[i] > 0 else -gradient
            worst = max(worst, violation)
            if violation > _TOLERANCE / 4:
                change = float32(max(-gradient / (norms[i] + 1 + ridge), -alpha[i]))
                alpha[i] += change
                step = change * y[i]
                bias += step
                for j in range(len(row)):
                    total[j] += step * row[j]
        slack = worst
        if worst < _TOLERANCE:
            if whole:
                return alpha * y, True
            active, slack = n, np.inf
    return alpha * y, False
