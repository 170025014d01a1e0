"""A stored run as figures see it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from aeroexp.store.record import CURVES, EXHIBITS, Record, Scored
from aeroexp.tasks.drawing import NothingToDraw, Style


@dataclass
class LabelledRun(Scored):
    """A `tasks.drawing.RunView`."""

    record: Record
    method: str
    dataset: str
    style: Style = field(default=Style.numbered(0), kw_only=True)

    @property
    def seed(self) -> int:
        return self.config["seed"]

    @property
    def config(self) -> Mapping[str, Any]:
        return self.record.summary.config

    @cached_property
    def curves(self) -> pd.DataFrame:
        return self.record.table(CURVES)

    @cached_property
    def exhibits(self) -> Mapping[str, np.ndarray]:
        if not self.record.path(EXHIBITS).exists():
            raise NothingToDraw("It is made from the images, which were left out.")
        with np.load(self.record.path(EXHIBITS), allow_pickle=False) as arrays:
            return dict(arrays)

    @property
    def parts(self) -> Sequence["LabelledRun"]:
        return [self]
