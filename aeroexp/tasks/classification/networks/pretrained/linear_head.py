"""A linear head in closed form, from a shrunk covariance Σ + s·I: discriminant analysis or ridge.

Weighing directions by their variance within a class mutes those that augmentation moves.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from aeroexp.tasks.classification.networks.targets import losses_of

Head = tuple[torch.Tensor, torch.Tensor]  # weight (C, D) and bias (C,)
_FOLDS, _CHUNK = 3, 4096
_LOGIT_SCALES = np.geomspace(1e-3, 1, 19).tolist()  # the raw logits are far too sure
_RIDGE_GAIN = 20  # makes ridge's outputs, which lie near 0..1, too sure as well


@dataclass(frozen=True)
class Examples:
    vectors: torch.Tensor  # (N, D)
    targets: torch.Tensor  # as `targets.encode` gives them
    weights: torch.Tensor  # (N,)

    def __getitem__(self, rows: np.ndarray | slice) -> "Examples":
        return Examples(self.vectors[rows], self.targets[rows], self.weights[rows])

    def logits(self, head: Head) -> torch.Tensor:
        return torch.addmm(head[1], self.vectors, head[0].T)

    def losses(self, head: Head) -> np.ndarray:
        """The summed loss under each scale of the head's logits."""
        logits = self.logits(head)
        return np.array([losses_of(s * logits, self.targets) @ self.weights for s in _LOGIT_SCALES])


@dataclass(frozen=True)
class Choice:
    loss: float
    shrinkage: float
    logit_scale: float


def choose(losses: np.ndarray, shrinkages: Sequence[float]) -> Choice:
    """The best cell of held-out `losses`, (shrinkages, logit scales)."""
    row, column = divmod(int(losses.argmin()), len(_LOGIT_SCALES))
    return Choice(float(losses[row, column]), shrinkages[row], _LOGIT_SCALES[column])


def cross_validate(
    train: Examples,
    groups: np.ndarray,
    fit: Callable[[Examples, Sequence[float]], Iterable[Head]],
    shrinkages: Sequence[float],
) -> Choice:
    losses = np.zeros((len(shrinkages), len(_LOGIT_SCALES)))
    for held in _folds(train.targets, groups):
        fitted = fit(train[~held], shrinkages)
        losses += [train[held].losses(head) for head in fitted]
    return choose(losses, shrinkages)


def heads(
    train: Examples, classes: int, shrinkages: Iterable[float], ridge: bool = False
) -> Iterator[Head]:
    """A head for each shrinkage s, which is in units of the standardised vectors' variance.

    `ridge` regresses on the class indicators, with every class weighing alike. With several labels
    an image, both kinds are the same.
    """
    mean, spread = train.vectors.mean(0), train.vectors.std(0, correction=0) + 1e-6
    single = train.targets.ndim == 1
    if single:
        members = torch.nn.functional.one_hot(train.targets, classes).T
    else:  # each class's positives, then each one's negatives
        members = torch.cat([train.targets.T == 1, train.targets.T == 0])
    members = members * train.weights
    counts = members.sum(1)
    means = torch.where(counts[:, None] > 0, members @ train.vectors / counts[:, None], mean)

    if ridge := ridge and single:
        train = replace(train, weights=train.weights / counts[train.targets])
        mean = means[counts > 0].mean(0)

    # With several labels an image, the total covariance gives each class the same direction.
    covariance = torch.zeros(len(mean), len(mean))
    for start in range(0, len(train.vectors), _CHUNK):
        part = train[start : start + _CHUNK]
        residuals = (
            part.vectors - (means[part.targets] if single and not ridge else mean)
        ) / spread
        covariance.addmm_(residuals.T * (part.weights / train.weights.sum()), residuals)

    means = (means - mean) / spread
    for shrinkage in shrinkages:
        factor = torch.linalg.cholesky(covariance + shrinkage * torch.eye(len(mean)))
        weight = torch.cholesky_solve(means.T, factor).T
        bias = -0.5 * (weight * means).sum(1)
        if ridge:
            weight, bias = weight * _RIDGE_GAIN / classes, torch.zeros(classes)
        if not single:
            odds = (counts[:classes] + 0.5) / (counts[classes:] + 0.5)
            weight, bias = weight[:classes] - weight[classes:], bias[:classes] - bias[classes:]
            bias += odds.log()
        yield weight / spread, bias - weight @ (mean / spread)


def _folds(targets: torch.Tensor, groups: np.ndarray) -> list[np.ndarray]:
    """Masks of held-out rows that keep each group whole, and spread each class over all."""
    _, first, codes = np.unique(groups, return_index=True, return_inverse=True)
    kinds = targets[first] if targets.ndim == 1 else targets[first].argmax(1)
    fold_of = np.empty(len(first), int)
    fold_of[np.argsort(kinds.numpy(), kind="stable")] = np.arange(len(first)) % _FOLDS
    return [fold_of[codes] == fold for fold in np.unique(fold_of) if len(first) > 1]
