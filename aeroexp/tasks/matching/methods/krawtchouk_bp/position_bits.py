"""A position as the network's outputs: the bits of x, then those of y, lowest first."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

Coding = Literal["binary", "gray"]


@dataclass(frozen=True)
class PositionBits:
    width: int
    height: int
    coding: Coding = "binary"

    def encode(self, positions: np.ndarray) -> np.ndarray:
        """(n, 2) whole (x, y) to (n, bits) of 0 and 1."""
        codes = positions ^ (positions >> 1) if self.coding == "gray" else positions
        return np.hstack([codes[:, [i]] >> np.arange(n) & 1 for i, n in enumerate(self._lengths())])

    def decode(self, bits: np.ndarray) -> tuple[int, int]:
        across = self._lengths()[0]
        return self._number(bits[:across]), self._number(bits[across:])

    def _number(self, bits: np.ndarray) -> int:
        if self.coding == "gray":
            bits = np.bitwise_xor.accumulate(bits[::-1])[::-1]
        return int(bits @ (1 << np.arange(len(bits))))

    def _lengths(self) -> tuple[int, int]:
        return (self.width - 1).bit_length(), (self.height - 1).bit_length()
