"""The paper's method: Krawtchouk invariants, PCA, and a network that outputs the position's bits.

It never looks at the visible image, so it can only recall where the patches of a known scene lie.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from aeroexp.tasks.matching.match import Match, is_flat, no_match, search_range
from aeroexp.tasks.matching.methods.descriptors import INVARIANTS, Krawtchouk
from aeroexp.tasks.matching.methods.krawtchouk_bp.invariance import altered
from aeroexp.tasks.matching.methods.krawtchouk_bp.network import BPNetwork
from aeroexp.tasks.matching.methods.krawtchouk_bp.position_bits import Coding, PositionBits
from aeroexp.tasks.matching.queries import Example, Query
from aeroexp.trainers.trainer import Trainer
from aeroexp.vision.pca import principal_axes


@dataclass(kw_only=True)
class KrawtchoukBP(Krawtchouk):
    variance: Annotated[float, Field(gt=0, le=1)] = 0.95
    coding: Coding = "binary"
    network: BPNetwork = field(default_factory=BPNetwork)

    def fit(self, examples: Iterable[Example], trainer: Trainer | None = None) -> Self:
        seen = [(self.of_image(patch), at, image.shape[1::-1]) for image, patch, at in examples]
        descriptors, positions, sizes = map(np.array, zip(*seen, strict=True))
        self._fit_pca(descriptors)
        width, height = sizes.max(axis=0).tolist()
        self.bits_ = PositionBits(width, height, self.coding)
        inputs = self._project(descriptors) / self.scales_
        (trainer or Trainer()).fit(self.network, (inputs, self.bits_.encode(positions)))
        return self

    def locate(self, reference: np.ndarray, patch: np.ndarray) -> Match:
        """The confidence is that of the least certain bit."""
        right, bottom = search_range(reference, patch)
        if is_flat(patch):
            return no_match(reference, patch)
        outputs = self.network.predict(self._project(self.of_image(patch)) / self.scales_)
        x, y = self.bits_.decode(outputs > 0.5)
        return Match(min(x, right), min(y, bottom), confidence=np.abs(2 * outputs - 1).min())

    def scalars(self, queries: Sequence[Query]) -> dict[str, float]:
        """The fit's figures, and the descriptors of the paper's first two tables."""
        values = {
            "components": len(self.axes_),
            "variance_in_4": self.explained_[:4].sum(),
            "training_error": self.network.error_,
            "epochs": self.network.epochs_,
        }
        for number, query in enumerate(queries, 1):
            for case, image in altered(query).items():
                descriptor = self.of_image(image, query.size)
                components = {f"y{i}": y for i, y in enumerate(self._project(descriptor), 1)}
                for name, value in [*zip(INVARIANTS, descriptor, strict=True), *components.items()]:
                    values[f"descriptor/{number}/{case}/{name}"] = value
        return {name: float(value) for name, value in values.items()}

    def _fit_pca(self, descriptors: np.ndarray) -> None:
        self.mean_ = descriptors.mean(axis=0)
        variances, axes = principal_axes(np.cov(descriptors.T, bias=True))
        variances += 1e-12
        self.explained_ = variances / variances.sum()
        kept = 1 + np.searchsorted(np.cumsum(self.explained_), self.variance)
        self.axes_, self.scales_ = axes[:kept], np.sqrt(variances[:kept])

    def _project(self, descriptors: np.ndarray) -> np.ndarray:
        return (descriptors - self.mean_) @ self.axes_.T
