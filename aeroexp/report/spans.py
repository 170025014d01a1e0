"""Interval arithmetic, which carries what is unknown about each term through a claim's formula."""

import functools
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Span:
    """Values that are known only to lie between `low` and `high`, element by element."""

    low: np.ndarray
    high: np.ndarray

    @classmethod
    def exactly(cls, values: np.ndarray | float) -> Self:
        return cls(np.asarray(values, float), np.asarray(values, float))

    def __neg__(self) -> "Span":
        return Span(-self.high, -self.low)

    def __abs__(self) -> "Span":
        nearest = np.maximum(np.maximum(self.low, -self.high), 0)
        return Span(nearest, np.maximum(-self.low, self.high))

    def __add__(self, other: "Span") -> "Span":
        return Span(self.low + other.low, self.high + other.high)

    def __sub__(self, other: "Span") -> "Span":
        return self + -other

    def __mul__(self, other: "Span") -> "Span":
        products = [a * b for a in (self.low, self.high) for b in (other.low, other.high)]
        return Span(functools.reduce(np.fmin, products), functools.reduce(np.fmax, products))

    def __truediv__(self, other: "Span") -> "Span":
        around_zero = (other.low < 0) & (other.high >= 0)
        low = np.where(around_zero, -np.inf, 1 / other.high)
        return self * Span(low, np.where(around_zero, np.inf, 1 / other.low))


def largest(*spans: Span) -> Span:
    lows, highs = [span.low for span in spans], [span.high for span in spans]
    return Span(functools.reduce(np.maximum, lows), functools.reduce(np.maximum, highs))


def smallest(*spans: Span) -> Span:
    return -largest(*(-span for span in spans))


def mean(first: Span, *others: Span) -> Span:
    return sum(others, first) / Span.exactly(1 + len(others))
