"""Turning the patch, as a sensor that is not level would."""

import re
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from aeroexp.errors import UserError
from aeroexp.seeding import rng_for
from aeroexp.tasks.base import CLEAN
from aeroexp.tasks.matching.queries import Query


@dataclass
class PatchRotation:
    """`rotation_10` turns each patch by 10°, one way or the other. The method is not told."""

    conditions: tuple[str, ...] = ("rotation_0", "rotation_5", "rotation_10", "rotation_15")
    train_rotation: Annotated[float, Field(ge=0, le=180)] = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        for condition in self.conditions:
            _degrees(condition)

    @property
    def is_deterministic(self) -> bool:
        return not self.train_rotation

    def train(self, query: Query) -> Query:
        share = rng_for(self.seed, "training angle", query.item).uniform(-1, 1)
        return query.turned(share * self.train_rotation)

    def test(self, query: Query, condition: str) -> Query:
        clockwise = rng_for(self.seed, "direction", query.item).random() < 0.5
        return query.turned(_degrees(condition) if clockwise else 0 - _degrees(condition))


def _degrees(condition: str) -> float:
    if condition == CLEAN:
        return 0.0
    if not (found := re.fullmatch(r"rotation_(\d+(\.\d+)?)", condition)):
        raise UserError(
            f"patch_rotation has no condition '{condition}'. Use clean, or rotation_ and a "
            "number of degrees, such as rotation_10."
        )
    return float(found[1])
