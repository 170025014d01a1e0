"""Whether an object that was built again from its config is the one that the user gave."""

import functools
import inspect
import os
import pickle
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import CodeType
from typing import Any

import numpy as np

from aeroexp.provenance.sources import is_users

_OF_A_FUNCTION = ("__code__", "__defaults__", "__kwdefaults__")


def first_difference(given: Any, built: Any, name: str) -> str | None:
    """The dotted name of an attribute in which they differ, starting with `name`."""
    return next(_differences(given, built, name, {}), None)


def _differences(given: Any, built: Any, name: str, seen: dict[Any, Any]) -> Iterator[str]:
    if given is built or (id(given), id(built)) in seen:
        return
    seen[id(given), id(built)] = given, built  # held, so that no other object gets their ids
    ours, theirs = _state(given), _state(built)
    if not isinstance(ours, dict) or not isinstance(theirs, dict):
        yield from [] if type(ours) is type(theirs) and ours == theirs else [name]
        return
    if hasattr(given, "get_params") and not inspect.isclass(given):
        ours, theirs = _before_fitting(ours, theirs)
    for key in {**ours, **theirs}:
        if key in ours and key in theirs:
            yield from _differences(ours[key], theirs[key], f"{name}.{key}", seen)
        else:
            yield f"{name}.{key}"


def _state(value: Any) -> dict[Any, Any] | str | bytes:
    """Its parts by name or, for a value that has none, a form that can be compared."""
    value = value.item() if isinstance(value, np.generic) else value
    while isinstance(value, functools.partial) and not (value.args or value.keywords):
        value = value.func
    if isinstance(value, int | float) and not isinstance(value, bool) and value % 1 == 0:
        return repr(int(value))  # an annotation turns 2 into 2.0
    if value is None or isinstance(value, int | float | str | bytes):
        return repr(value)
    if isinstance(value, os.PathLike):
        return repr(os.fspath(value))
    if isinstance(value, np.ndarray):
        return _state(value.tolist()) if value.dtype == object else value.tobytes()
    if isinstance(value, set | frozenset):
        return repr(sorted(map(repr, value)))
    if isinstance(value, list | tuple | range | Mapping):
        return dict(value if isinstance(value, Mapping) else enumerate(value))
    if isinstance(value, functools.partial):
        return {"func": value.func, "args": value.args, "keywords": value.keywords}
    is_code = inspect.ismodule(value) or inspect.isclass(value) or inspect.isroutine(value)
    if (is_code and hasattr(value, "__name__")) or hasattr(value, "__wrapped__"):
        return _state_of_code(value)
    if isinstance(value, CodeType):  # its bytecode depends on what surrounds it in its file
        names = {*value.co_names, *value.co_freevars}
        return {"names": names, "constants": value.co_consts[1:]}
    if isinstance(value, property | functools.cached_property):
        return {"function": getattr(value, "fget", None) or getattr(value, "func", None)}
    if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
        return repr(value.shape).encode() + value.detach().cpu().double().numpy().tobytes()
    slots = [name for base in type(value).__mro__ for name in vars(base).get("__slots__", ())]
    if hasattr(value, "__dict__") or slots:
        held = {name: getattr(value, name, None) for name in slots if not name.startswith("__")}
        held |= getattr(value, "__dict__", {})
        cached = functools.cached_property
        held = {k: v for k, v in held.items() if not isinstance(getattr(type(value), k, 0), cached)}
        return {"__class__": type(value), **held}
    with suppress(Exception):
        return pickle.dumps(value)
    return repr(value)  # with its address, so it equals no other


def _state_of_code(value: Any) -> dict[str, Any] | str:
    """A library's class or function goes by its name. The user's may have been copied."""
    value = getattr(value, "__func__", value)
    parts = {name: getattr(value, name, None) for name in _OF_A_FUNCTION}
    if hasattr(value, "__wrapped__"):  # it has taken the name of the function that it decorates
        cells = [cell.cell_contents for cell in getattr(value, "__closure__", None) or ()]
        return parts | {"wrapped": value.__wrapped__, "closure": cells}
    module = getattr(value, "__module__", None)
    if not module or not is_users(module):
        return f"{module}.{getattr(value, '__qualname__', getattr(value, '__name__', value))}"
    if not inspect.isclass(value):
        return parts
    members = {
        name: member
        for name, member in vars(value).items()
        if not name.startswith(("__", "_abc_")) or inspect.isfunction(member)
    }
    return {"__bases__": value.__bases__, **members}


def _before_fitting(*states: dict[str, Any]) -> list[dict[str, Any]]:
    """By scikit-learn's rule, what a fit learns has a name that ends or starts with `_`."""

    def is_learned(name: str) -> bool:
        return name.endswith("_") and name != "__class__"

    fitted = any(map(is_learned, states[0]))
    return [
        {
            name: value
            for name, value in state.items()
            if not is_learned(name) and not (fitted and name[0] == "_" and name != "__class__")
        }
        for state in states
    ]
