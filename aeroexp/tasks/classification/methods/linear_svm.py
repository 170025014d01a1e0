"""LIBLINEAR's default machine, solved by LIBLINEAR or by our own dual coordinate descent.

For each class against the rest it minimises ½(‖w‖² + b²) + C Σ max(0, 1 − y(w·x + b))², as
scikit-learn's `LinearSVC` does. Our solver follows Hsieh et al. (2008), but all classes share one
Gram matrix, on which a step costs n, not d.
"""

import warnings
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numba import float32, njit

from aeroexp import clock
from aeroexp.resources import thread_map

Solver = Literal["gram", "liblinear"]
_LARGEST_GRAM = 12_000  # samples: 576 MB
_TOLERANCE = 1e-2  # on the projected gradient; LIBLINEAR's is 0.1
_SWEEPS = 2000


@dataclass
class LinearSvm:
    C: float = 1.0
    solver: Solver = "gram"

    def fit(self, vectors: np.ndarray, targets: np.ndarray) -> Self:
        """`vectors` is (n, d). `targets` is (n, classes): 1 present, 0 absent, -1 ignored."""
        vectors = np.ascontiguousarray(vectors, np.float32)
        signs = np.where(targets < 0, 0, 2 * targets - 1).T.astype(np.float32, order="C")
        # A class seen from one side only has no boundary: it lies on that side's margin.
        two_sided = (signs.max(axis=1) > 0) & (signs.min(axis=1) < 0)
        self.weights_ = np.zeros((len(signs), vectors.shape[1]), np.float32)
        self.bias_ = np.where(signs.max(axis=1) > 0, 1, -1).astype(np.float32)
        if two_sided.any():
            solve = _by_liblinear if self.solver == "liblinear" else _by_descent
            self.weights_[two_sided], self.bias_[two_sided] = solve(
                vectors, signs[two_sided], self.C
            )
        return self

    def margins(self, vectors: np.ndarray) -> np.ndarray:
        """(n, classes)."""
        return vectors @ self.weights_.T + self.bias_


def _by_liblinear(
    vectors: np.ndarray, signs: np.ndarray, C: float
) -> tuple[np.ndarray, np.ndarray]:
    """With LIBLINEAR's own defaults: the dual solver, and a tolerance of 0.1."""
    with clock.paused():
        from sklearn.svm import LinearSVC

    def fitted(rows: np.ndarray | slice, y: np.ndarray) -> LinearSVC:
        return LinearSVC(C=C, dual=True, tol=0.1, random_state=0).fit(vectors[rows], y)

    if len(signs) > 2 and signs.all() and ((signs > 0).sum(axis=0) == 1).all():
        models = [fitted(slice(None), signs.argmax(axis=0))]  # it converts the vectors only once
    else:
        models = [fitted(y != 0, y[y != 0]) for y in signs]
    return np.vstack([m.coef_ for m in models]), np.hstack([m.intercept_ for m in models])


def _by_descent(vectors: np.ndarray, signs: np.ndarray, C: float) -> tuple[np.ndarray, np.ndarray]:
    on_gram = len(vectors) <= min(_LARGEST_GRAM, 8 * vectors.shape[1])
    rows = vectors @ vectors.T if on_gram else vectors
    norms = np.vecdot(vectors, vectors)
    solved = thread_map(lambda y: _descend(rows, norms, y, float(C), on_gram), signs)
    if not all(converged for _, converged in solved):
        warnings.warn(f"The SVM has not converged at C={C}; lower it.", stacklevel=3)
    duals = np.array([dual for dual, _ in solved])
    return duals @ vectors, duals.sum(axis=1)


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
