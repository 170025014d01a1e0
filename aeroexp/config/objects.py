"""Python values as overrides. An object becomes the config that builds it again.

So its run has the same identity as one from YAML, can be verified later, and never touches it.
"""

import enum
import functools
import inspect
import os
import pathlib
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from aeroexp.config import capture
from aeroexp.config.build import build
from aeroexp.config.compose import GROUPS, Overrides, Whole
from aeroexp.config.hydra_adapter import Choices
from aeroexp.config.sameness import first_difference
from aeroexp.errors import UserError
from aeroexp.provenance import project

_MOST_ELEMENTS = 10_000  # of an array that is written into a config


def overrides_from(values: Mapping[str, Any], *, sweep: bool = False) -> Overrides:
    """In a `sweep`, a list, tuple, range or array holds the values to try."""
    project.import_from(pathlib.Path.cwd())
    overrides = {}
    for key, value in values.items():
        if not isinstance(key, str) or "=" in key or not key:
            raise UserError(f'{key!r} is not the name of a setting. Write {{"method.C": 10}}.')
        value = value.tolist() if isinstance(value, np.ndarray) else value
        if sweep and isinstance(value, list | tuple | range):
            overrides[key] = Choices(tuple(_override(key, each) for each in value))
        else:
            overrides[key] = _override(key, value)
    # An object comes before the keys that change its arguments.
    return dict(sorted(overrides.items(), key=lambda item: item[0].count(".")))


def _override(key: str, value: Any) -> Any:
    if key in GROUPS and inspect.isclass(value):
        value = {"_target_": value}
    config = _config(value, key, exact=False)
    if key in GROUPS and isinstance(config, str):
        return config
    if isinstance(config, dict) and "_target_" in config and key != "hardware_profile":
        if key in GROUPS and config.get("_partial_"):
            raise UserError(f"{key} must be an object or a class, and {value!r} is a function.")
        return Whole(config["_target_"].rpartition(".")[2], _escaped(config))
    if key in GROUPS:
        others = "" if key == "hardware_profile" else ", an object, or a dict with a _target_"
        raise UserError(f"{key}={value!r} will not do. Expected: a name in `aeroexp list`{others}.")
    return _escaped(config)


def _config(value: Any, where: str, *, exact: bool) -> Any:
    """With `exact`, a tuple, a path or an array is built as one, and not as a list or a text."""

    def each(values: Any) -> list[Any]:
        return [_config(item, f"{where}.{i}", exact=exact) for i, item in enumerate(values)]

    if isinstance(value, enum.Enum):
        return _call(capture.name_of(type(value), where), _config(value.value, where, exact=True))
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, os.PathLike):
        return _call("pathlib.Path", os.fspath(value)) if exact else os.fspath(value)
    if isinstance(value, np.ndarray):
        if value.size > _MOST_ELEMENTS:
            raise _refusal(where, f"it is an array of {value.size} values. Pass a file's path")
        items = _config(value.tolist(), where, exact=exact)
        return _call("numpy.array", items, value.dtype.str) if exact else items
    if type(value) in (list, tuple, range, set, frozenset):
        items = each(sorted(value, key=repr) if isinstance(value, set | frozenset) else value)
        kind = "tuple" if isinstance(value, range) else type(value).__name__
        return _call(f"builtins.{kind}", items) if exact and kind != "list" else items
    if isinstance(value, Mapping):
        return _of_mapping(value, where, exact=exact)
    if isinstance(value, functools.partial):
        arguments = _arguments(value.func, value.keywords, where)
        positional = {"_args_": _config(list(value.args), where, exact=True)} if value.args else {}
        return _config(value.func, where, exact=True) | arguments | positional
    if inspect.isclass(value) or inspect.isroutine(value) or isinstance(value, np.ufunc):
        return _of_callable(value, where)
    return _of_object(value, where)


def _of_mapping(value: Mapping[Any, Any], where: str, *, exact: bool) -> dict[str, Any]:
    if not all(isinstance(key, str) for key in value):  # which a stored config could not keep
        return _call("builtins.dict", _config(list(map(list, value.items())), where, exact=exact))
    if callable(target := value.get("_target_")):
        arguments = {key: item for key, item in value.items() if key != "_target_"}
        return {"_target_": capture.name_of(target, where), **_arguments(target, arguments, where)}
    return {str(key): _config(item, f"{where}.{key}", exact=exact) for key, item in value.items()}


def _of_callable(value: Any, where: str) -> dict[str, Any]:
    if inspect.ismethod(value) and not inspect.isclass(value.__self__):
        raise _refusal(where, "it is a method of an object. Pass a function")
    name = capture.name_of(value, where)
    if inspect.isclass(value) and name.startswith(("numpy.", "builtins.")):  # as in dtype=float
        return _call("pkgutil.resolve_name", name)
    return {"_target_": name, "_partial_": True}


def _of_object(value: Any, where: str) -> dict[str, Any]:
    """It is built again from what it says of its arguments, and refused unless that is the same."""
    kind = type(value)
    advice = f'Give it as {{"_target_": {kind.__name__}, "argument": value, ...}}'
    if isinstance(value, np.random.RandomState | np.random.Generator):
        raise _refusal(where, "a generator's state changes as it is used. Pass a seed")
    is_estimator = hasattr(value, "get_params")
    if is_estimator and _depends_on_its_fit(value):
        raise _refusal(where, "it would go on from an earlier fit. Pass an unfitted one")
    given = value.get_params(deep=False) if is_estimator else _kept_arguments(value, where, advice)
    config = {"_target_": capture.name_of(kind, where), **_arguments(kind, given, where)}
    try:
        copy = build(config, where)
    except Exception as error:  # a constructor can raise anything
        cause = str(error).rstrip(".")
        raise _refusal(
            where, f"its attributes do not build it again ({cause}). {advice}"
        ) from error
    if attribute := first_difference(value, copy, kind.__name__):
        raise _refusal(where, f"{attribute} does not follow from its arguments. {advice}")
    return config


def _depends_on_its_fit(estimator: Any) -> bool:
    """Any other is fitted anew, as scikit-learn's own `clone` would have it."""
    fitted = any(name.endswith("_") for name in getattr(estimator, "__dict__", ()))
    frozen = type(estimator).__name__ == "FrozenEstimator"
    return frozen or (fitted and getattr(estimator, "warm_start", False) is True)


def _kept_arguments(value: object, where: str, advice: str) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    for name, parameter in _parameters(type(value)).items():
        if kept := next((each for each in (name, f"_{name}") if hasattr(value, each)), None):
            held = getattr(value, kept)
            if parameter.kind is parameter.VAR_KEYWORD and isinstance(held, Mapping):
                arguments |= held
            else:
                arguments["_args_" if parameter.kind is parameter.VAR_POSITIONAL else name] = held
        elif parameter.default is parameter.empty and str(parameter)[0] != "*":
            raise _refusal(where, f"it does not keep its argument as self.{name}. {advice}")
    return arguments


def _arguments(target: Any, given: Mapping[str, Any], where: str) -> dict[str, Any]:
    """An annotated argument is converted to its type as it is built, so it needs no exact form."""
    parameters = _parameters(target)
    arguments: dict[str, Any] = {}
    for name, value in given.items():
        parameter = parameters.get(name)
        hint = str(parameter.annotation).lower() if parameter else ""
        converted = "path" in hint if isinstance(value, os.PathLike) else hint.startswith("tuple")
        exact = not converted and f"{where}.{name}" != "dataset.root"
        value = list(value) if name == "_args_" else value
        try:
            arguments[name] = _config(value, f"{where}.{name}", exact=exact)
        except UserError:
            if not parameter or value is not parameter.default:  # which the class's code covers
                raise
    return arguments


def _parameters(target: Any) -> Mapping[str, inspect.Parameter]:
    with suppress(ValueError, TypeError):  # compiled
        return inspect.signature(target).parameters
    return {}


def _call(target: str, *arguments: Any) -> dict[str, Any]:
    return {"_target_": target, "_args_": list(arguments)}


def _escaped(config: Any) -> Any:
    """A text from Python is meant as it stands, so `${` in it starts no interpolation."""
    if isinstance(config, dict):
        return {key: _escaped(value) for key, value in config.items()}
    if isinstance(config, list):
        return list(map(_escaped, config))
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", config) if isinstance(config, str) else config


def _refusal(where: str, cause: str) -> UserError:
    return UserError(f"{where} cannot be identified: {cause}.")
