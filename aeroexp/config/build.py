"""Building objects from `_target_` configs, with their arguments checked against their types."""

import functools
import inspect
import pkgutil
import typing
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pydantic
from pydantic_core import SchemaError

from aeroexp.errors import UserError, suggest
from aeroexp.store.migrations import moved

CUSTOM_CORRUPTION = "aeroexp.tasks.corruption.CustomCorruption"
_ANY_CLASS = pydantic.ConfigDict(arbitrary_types_allowed=True)


def build(config: Any, where: str) -> Any:
    """Instantiate `config`, which is at key `where`, and everything nested in it."""
    if isinstance(config, list):
        return [build(item, f"{where}.{index}") for index, item in enumerate(config)]
    if not isinstance(config, dict):
        return config
    arguments = {key: build(value, f"{where}.{key}") for key, value in config.items()}
    if "_target_" not in arguments:
        return arguments
    arguments |= {key: locate(name) for key, name in _functions(config).items()}
    return construct(locate(arguments.pop("_target_")), arguments, where)


def construct(target: Callable[..., Any], arguments: dict[str, Any], where: str) -> Any:
    positional, partial = arguments.get("_args_", []), arguments.get("_partial_", False)
    arguments = {
        key: _checked(target, key, value, where)
        for key, value in arguments.items()
        if key not in ("_args_", "_partial_", "_convert_")
    }
    if partial:
        return functools.partial(target, *positional, **arguments)
    try:
        return target(*positional, **arguments)
    except (TypeError, ValueError) as error:
        raise UserError(f"Cannot build {where}: {error}") from error


def with_floats(config: Any) -> Any:
    """The config with 2.0 for 2 wherever an argument's annotation makes them one value."""
    if isinstance(config, list):
        return [with_floats(item) for item in config]
    if not isinstance(config, dict):
        return config
    config = {key: with_floats(value) for key, value in config.items()}
    adapters = _parameters(locate(config["_target_"]))[1] if "_target_" in config else {}
    for key in config.keys() & adapters.keys():
        with suppress(pydantic.ValidationError):  # building it will say why
            config[key] = _numbers_as_in(adapters[key].validate_python(config[key]), config[key])
    return config


def _numbers_as_in(checked: Any, given: Any) -> Any:
    if isinstance(given, list) and isinstance(checked, list | tuple):
        return [_numbers_as_in(*pair) for pair in zip(checked, given, strict=True)]
    if isinstance(given, dict) and isinstance(checked, dict):
        return {key: _numbers_as_in(checked.get(key), value) for key, value in given.items()}
    return checked if {type(checked), type(given)} == {int, float} else given


def locate(name: str) -> Any:
    try:
        return pkgutil.resolve_name(name)
    except Exception as error:  # importing runs the user's file, which can raise anything
        if name.startswith("__main__."):
            raise UserError(f"Only its own script can use {name}. Move it to a module.") from error
        missing = (error.name if isinstance(error, ModuleNotFoundError) else None) or name
        if moved(missing) != missing:
            raise UserError(f"Cannot import {name}: {missing} is now {moved(missing)}.") from error
        raise UserError(
            f"Cannot import {name} ({type(error).__name__}: {error}). "
            "A name is module.Class or module.function, the module being installed or in the "
            "working folder."
        ) from error


def names_argument(target: str, name: str) -> bool:
    with suppress(ValueError):  # compiled
        return name in inspect.signature(locate(target)).parameters
    return False


def inherits_argument(target: str, name: str) -> bool:
    """Whether it names the argument, or passes its `**kwargs` to a base class that does."""
    found = locate(target)
    for each in getattr(found, "__mro__", [found]):
        if (names := _parameters(each)[0]) is not None:
            return name in names
        with suppress(ValueError):  # compiled
            if name in inspect.signature(each).parameters:
                return True
    return False


def _functions(config: dict[str, Any]) -> dict[str, str]:
    """The arguments that name a function. Like a `_target_`, each is code that a run depends on."""
    named = config.get("_target_") == CUSTOM_CORRUPTION and isinstance(config.get("function"), str)
    return {"function": config["function"]} if named else {}


def targets(config: Any) -> Iterator[str]:
    if isinstance(config, dict):
        yield from [config["_target_"]] if "_target_" in config else []
        yield from _functions(config).values()
        config = list(config.values())
    if isinstance(config, list):
        for item in config:
            yield from targets(item)


def _checked(target: Callable[..., Any], key: str, value: Any, where: str) -> Any:
    names, adapters = _parameters(target)
    setting = f"{where}.{key}".lstrip(".")
    if names is not None and key not in names:
        hint = suggest(key, names) if names else "It takes none."
        raise UserError(f"{setting} is not an argument of {target.__name__}. {hint}")
    if key not in adapters:
        return value
    try:
        checked = adapters[key].validate_python(value)
    except pydantic.ValidationError as error:
        reasons = dict.fromkeys(e["msg"].removeprefix("Input should be ") for e in error.errors())
        raise UserError(
            f"{setting}={value!r} will not do. Expected: {', or '.join(reasons)}."
        ) from error
    if isinstance(value, bool) and not isinstance(checked, bool):
        raise UserError(f"{setting}={value!r} will not do. Expected: a number.")
    return checked.expanduser() if isinstance(checked, Path) else checked


@functools.cache
def _parameters(target: Any) -> tuple[set[str] | None, dict[str, pydantic.TypeAdapter]]:
    """The argument names (None if any will do), and a validator for each annotated one."""
    try:
        parameters = inspect.signature(target).parameters.values()
    except ValueError:  # compiled, so it does its own checking
        return None, {}
    hints: dict[str, Any] = {}
    with suppress(NameError, TypeError):  # annotations meant for a type checker alone
        function = target.__init__ if inspect.isclass(target) else target
        hints = typing.get_type_hints(function, include_extras=True)
    adapters = {}
    for parameter in parameters:
        with suppress(KeyError, TypeError, pydantic.PydanticUserError, SchemaError):
            hint = hints[parameter.name]
            hint = hint | None if parameter.default is None else hint
            adapters[parameter.name] = pydantic.TypeAdapter(hint, config=_ANY_CLASS)
    open_ended = any(p.kind is p.VAR_KEYWORD for p in parameters)
    return None if open_ended else {p.name for p in parameters}, adapters
