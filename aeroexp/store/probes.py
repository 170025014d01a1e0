"""A few inputs with a method's answers, which tell whether today's code still gives them."""

import logging
from typing import Any

import numpy as np
import pandas as pd

from aeroexp import resources
from aeroexp.errors import UserError
from aeroexp.resources import Resources
from aeroexp.seeding import seeded
from aeroexp.tasks.base import Data, Method, Task, companion

log = logging.getLogger("aeroexp")
_ANSWER = "answer/"
_TOLERANCE = 2e-3  # of the answers' spread: processors round differently


def take(
    task: Task[Method, Data, Any], method: Method, dataset: Data, *, repeats: bool
) -> pd.DataFrame | None:
    """The inputs beside the answers. Unless the method is known to repeat itself, it is tried."""
    try:
        inputs = companion(task, "usage").example_inputs(dataset)
        answers = _answers(task, method, inputs)
        if repeats or _agree(answers, _answers(task, method, inputs)):
            return inputs.join(answers.add_prefix(_ANSWER))
    except Exception as error:  # not every method can be served, and its scores still count
        log.debug("No answers are stored with %s: %r", type(method).__name__, error)
    return None


def still_hold(task: Task[Method, Data, Any], method: Method, probes: pd.DataFrame) -> bool:
    is_answer = probes.columns.str.startswith(_ANSWER)
    stored = probes.loc[:, is_answer].rename(columns=lambda name: name.removeprefix(_ANSWER))
    try:
        return _agree(stored, _answers(task, method, probes.loc[:, ~is_answer]))
    except (UserError, OSError):
        raise
    except Exception:  # its state no longer fits the code
        return False


def _answers(task: Task[Method, Data, Any], method: Method, inputs: pd.DataFrame) -> pd.DataFrame:
    """On the CPU and in full precision, which every machine has."""
    with resources.using(Resources()), seeded("probes"):
        return companion(task, "usage").serve(method, inputs)


def _agree(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    if list(first) != list(second) or len(first) != len(second):
        return False
    numbers = first.select_dtypes("number").columns
    for name in first.columns.difference(numbers):
        if first[name].tolist() != second[name].tolist():
            return False
    for name in numbers:
        finite = first[name][np.isfinite(first[name])].to_numpy(float)
        scale = max(np.ptp(finite), 0.01 * np.abs(finite).max(), 0.01) if len(finite) else 0
        if not np.allclose(first[name], second[name], 0, _TOLERANCE * scale, equal_nan=True):
            return False
    return True
