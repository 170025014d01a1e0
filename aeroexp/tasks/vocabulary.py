"""The words for a task's conditions, units and further metrics.

Each task has them in a `vocabulary.py` that no run imports, so rewording makes no run stale.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from aeroexp.tasks.base import CLEAN, Task
from aeroexp.tasks.metrics import Metric

_STRENGTH = re.compile(r"(.+)_(-?\d[\d.]*(?:e[+-]?\d+)?)")


@dataclass(frozen=True)
class Condition:
    label: str
    kind: str = ""  # of a condition that has a strength: `blur` in `blur_15`
    strength: float = 0.0
    axis: str = ""  # the label of an axis of that strength


@dataclass(frozen=True)
class Kind:
    """A corruption that comes in strengths."""

    label: str  # with {} for the strength
    axis: str
    divisor: int = 1  # of the number in a condition's name


@dataclass(frozen=True)
class Vocabulary:
    unit: str = "independent unit"  # what intervals count
    # For each augmentation's class, since the `blur_15` of another need not be in pixels.
    kinds: Mapping[type, Mapping[str, Kind]] = field(default_factory=dict)
    names: Mapping[str, str] = field(default_factory=dict)  # of other conditions, and attributes
    own_metrics: Mapping[str, Metric] = field(default_factory=dict)  # that only some methods give
    item: Callable[[str, str], str] = lambda item, unit: item

    def condition(self, name: str, config: Mapping[str, Any]) -> Condition:
        """`name` is a condition of a run with this config, an attribute, or both: `shake/OCC`."""
        if "/" in name:
            return Condition(", ".join(self.condition(n, config).label for n in name.split("/")))
        if not (parts := _STRENGTH.fullmatch(name)):
            return Condition({CLEAN: "Clean", **self.names}.get(name) or spelled_out(name))
        words = spelled_out(parts[1])
        if not (kind := self._kinds_under(config).get(parts[1])):
            return Condition(f"{words} {parts[2]}", parts[1], float(parts[2]), f"{words} strength")
        strength = float(parts[2]) / kind.divisor
        return Condition(kind.label.format(f"{strength:g}"), parts[1], strength, kind.axis)

    def _kinds_under(self, config: Mapping[str, Any]) -> Mapping[str, Kind]:
        target = (config.get("augmentation") or {}).get("_target_")
        paths = {f"{each.__module__}.{each.__name__}": kinds for each, kinds in self.kinds.items()}
        return paths.get(str(target), {})

    def described(self, name: str, metric: Metric) -> Metric:
        """The metric, with the words and direction that are known for a method's own."""
        if own := self.own_metrics.get(name):
            return replace(own, compute=metric.compute, bounds=metric.bounds)
        return metric


def vocabulary_of(task: Task) -> Vocabulary:
    """That of the built-in task that it is or extends; else plain words."""
    for cls in type(task).__mro__:
        module = f"{cls.__module__.rpartition('.')[0]}.vocabulary"
        if module.startswith(f"{__package__}.") and module != __name__ and find_spec(module):
            return import_module(module).VOCABULARY
    return Vocabulary()


def spelled_out(name: str) -> str:
    """`low_light` is "Low light"."""
    return (name[:1].upper() + name[1:]).replace("_", " ")


def in_a_sentence(label: str) -> str:
    """Without its capital, unless it begins with an abbreviation or a name."""
    first = label.partition(" ")[0]
    keeps_it = first[1:] != first[1:].lower() or first == "Gaussian"
    return label if keeps_it else label[:1].lower() + label[1:]
