"""Labels as tensors, and the loss and probabilities that go with each kind of label."""

from typing import Any

import numpy as np
import pandas as pd
import torch
from torch.nn import functional

IGNORE = -1


def classes_of(labels: Any) -> np.ndarray:
    """The sorted names or, for a multi-label matrix, its column indices."""
    labels = np.asarray(labels)
    return (
        np.arange(labels.shape[1]) if labels.ndim == 2 else np.array(sorted(set(labels.tolist())))
    )


def encode(labels: Any, classes: np.ndarray) -> torch.Tensor:
    """Class indices, int64 (N,), or a float32 matrix (N, C) of 1 and 0. `IGNORE` is neither."""
    labels = np.asarray(labels)
    if labels.ndim == 2:
        return torch.tensor(labels, dtype=torch.float32)
    return torch.tensor(pd.Index(classes).get_indexer(pd.Index(labels)), dtype=torch.int64)


def losses_of(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Each image's cross-entropy: of the softmax, or summed over a sigmoid for each class."""
    logits = logits.float()
    if targets.ndim == 1:
        return functional.cross_entropy(logits, targets, ignore_index=IGNORE, reduction="none")
    each = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    return (each * (targets != IGNORE)).sum(1)


def scores_of(logits: torch.Tensor, targets: torch.Tensor, weights: np.ndarray) -> dict[str, float]:
    """Weighted means: `loss` and, with one label an image, `accuracy`."""
    each = {"loss": losses_of(logits, targets)}
    if targets.ndim == 1:
        each["accuracy"] = logits.argmax(1) == targets
    return {name: float(np.average(v.numpy(), weights=weights)) for name, v in each.items()}


def probabilities(logits: torch.Tensor, multi_label: bool) -> np.ndarray:
    return (logits.double().sigmoid() if multi_label else logits.double().softmax(1)).numpy()
