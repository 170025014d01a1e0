"""Logistic regression on embeddings, with its penalty chosen on held-out data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from aeroexp.tasks.classification.networks.targets import losses_of

_ITERATIONS, _FOLDS = 100, 3


@dataclass(frozen=True)
class Examples:
    vectors: torch.Tensor  # (N, D)
    targets: torch.Tensor  # as `targets.encode` gives them
    weights: torch.Tensor  # (N,)

    def __getitem__(self, rows: np.ndarray) -> "Examples":
        return Examples(self.vectors[rows], self.targets[rows], self.weights[rows])

    def loss(self, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
        losses = losses_of(torch.addmm(bias, self.vectors, weight.T), self.targets)
        return losses @ self.weights / self.weights.sum()


def folds(train: Examples, groups: np.ndarray) -> Iterator[tuple[Examples, Examples]]:
    """Training and held-out parts that keep each group whole, and spread each class over all."""
    names, first, codes = np.unique(groups, return_index=True, return_inverse=True)
    kinds = train.targets[first] if train.targets.ndim == 1 else train.targets[first].argmax(1)
    fold_of = np.empty(len(names), int)
    fold_of[np.argsort(kinds.numpy(), kind="stable")] = np.arange(len(names)) % _FOLDS
    for fold in range(min(_FOLDS, len(names)) if len(names) > 1 else 0):
        yield train[fold_of[codes] != fold], train[fold_of[codes] == fold]


def best_penalty(
    trials: Iterator[tuple[Examples, Examples]], classes: int, penalties: Sequence[float]
) -> float:
    """The penalty with the least loss on the held-out parts; the largest, if there are none."""
    ordered = sorted(penalties, reverse=True)
    total = np.zeros(len(ordered))
    for train, held in trials if len(ordered) > 1 else ():
        total += [float(held.loss(*head)) for head in path(train, classes, ordered)]
    return ordered[total.argmin()]


def path(
    train: Examples, classes: int, penalties: Sequence[float]
) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    """Weight (C, D) and bias (C,) that minimise loss + ½·penalty·‖weight‖², each from the last."""
    weight = torch.zeros(classes, train.vectors.shape[1], requires_grad=True)
    bias = torch.zeros(classes, requires_grad=True)
    for penalty in penalties:
        _minimise(train, weight, bias, penalty)
        yield weight.detach().clone(), bias.detach().clone()


def _minimise(train: Examples, weight: torch.Tensor, bias: torch.Tensor, penalty: float) -> None:
    optimizer = torch.optim.LBFGS(
        [weight, bias], 1, _ITERATIONS, None, 1e-6, 1e-7, 10, line_search_fn="strong_wolfe"
    )

    def objective() -> torch.Tensor:
        optimizer.zero_grad()
        value = train.loss(weight, bias) + penalty / 2 * weight.square().sum()
        value.backward()
        return value.detach()

    optimizer.step(objective)
