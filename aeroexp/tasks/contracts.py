"""The boundary: a user's object is checked against a task's protocol, and adapted to it, once.

In a protocol, an abstract method and an attribute without a value are required. Every other member
is optional, and its body or value is the default. A method is given only those keyword-only
arguments that it names.
"""

import difflib
import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, ClassVar, TypeVar, cast

from aeroexp.errors import UserError
from aeroexp.provenance.sources import is_own, is_users
from aeroexp.trainers.trainer import with_named_options

T = TypeVar("T")
_REQUIRED = object()
_NEAR = 0.85  # `scalar` is this near to `scalars`, and `scaler` is not


class Adapter:
    """Passes everything on to the original, and has the defaults for what that lacks."""

    _defaults: ClassVar[dict[str, tuple[object]]] = {}

    def __init__(self, original: object) -> None:
        vars(self)["_original"] = original

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # as `copy` asks, before there is an original
            raise AttributeError(name)
        return getattr(self._original, name, *self._defaults.get(name, ()))

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._original, name, value)


def original(component: object) -> Any:
    return component._original if isinstance(component, Adapter) else component


def adapt(component: object, protocol: Callable[..., T], role: str, **given: object) -> T:
    """`component` with every member of `protocol`. `given` has those that the task works out."""
    members: dict[str, Any] = {"_defaults": {}, **given}
    for name, declared in _members(protocol).items():
        if name in given:
            continue
        if declared is _REQUIRED or isinstance(declared, property):
            if name not in dir(component) and not hasattr(component, name):
                raise UserError(f"{type(component).__name__} has no `{name}`, which {role} needs.")
        elif not inspect.isfunction(declared):
            members["_defaults"][name] = (declared,)
        elif hasattr(component, name) or getattr(declared, "__isabstractmethod__", False):
            _, *parameters = inspect.signature(declared).parameters.values()
            needed = [p.name for p in parameters if p.kind is not p.KEYWORD_ONLY]
            require(component, role, f"{name}({', '.join(needed)})")
            if len(needed) < len(parameters):
                members[name] = _offering_options(declared)
        else:
            members[name] = declared
    return cast(T, type(type(component).__name__, (Adapter,), members)(component))


def _offering_options(declared: Callable[..., Any]) -> Callable[..., Any]:
    def call(self: Adapter, *arguments: object, **options: object) -> Any:
        return with_named_options(getattr(self._original, declared.__name__), options)(*arguments)

    call.__signature__ = inspect.signature(declared)  # type: ignore[attr-defined]
    return call


def _members(protocol: Any) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for base in reversed(protocol.__mro__):
        members |= dict.fromkeys(inspect.get_annotations(base), _REQUIRED) | dict(vars(base))
    return {name: member for name, member in members.items() if not name.startswith("_")}


def require(component: object, role: str, *calls: str) -> None:
    """Check that `component` can be called in each way, such as `"locate(reference, patch)"`."""
    owner = type(component).__name__
    for call in calls:
        name, _, arguments = call.removesuffix(")").partition("(")
        function = getattr(component, name, None)
        if not callable(function):
            raise UserError(f"{owner} has no `{name}`: {role} needs {', '.join(calls)}.")
        try:
            inspect.signature(function).bind(*filter(None, arguments.split(",")))
        except TypeError as error:
            raise UserError(f"{owner}.{name} must be callable as {call}: {error}.") from error
        except ValueError:  # compiled functions have no signature to check
            continue


def refuse_near_misses(component: object, protocol: object) -> None:
    """A name that is nearly a hook's, and that the class never uses itself, is a slip."""
    classes = [base for base in type(component).__mro__ if is_users(base.__module__)]
    own = {name: value for base in reversed(classes) for name, value in vars(base).items()}
    own |= getattr(component, "__dict__", {}) if classes else {}
    for name, meant in _near_misses(own, _members(protocol)):
        source = ""
        with suppress(OSError, TypeError):  # a notebook's class has none
            source = "".join(map(inspect.getsource, classes))
        if not re.search(rf"\.{name}\b(?!\s*=[^=])", source):
            raise UserError(
                f"Nothing uses `{name}` of {type(component).__name__}. Did you mean `{meant}`? "
                "If not, begin its name with an underscore."
            )


def _near_misses(own: dict[str, Any], declared: dict[str, Any]) -> Iterator[tuple[str, str]]:
    def near(names: Any, hooks: Any) -> Iterator[tuple[str, str]]:
        for name in sorted(names - hooks):
            found = difflib.get_close_matches(name.lower(), hooks - names, 1, _NEAR)
            yield from [(name, found[0])] if found and name[0] != "_" else []

    for name, hook in near(own.keys(), declared.keys() - {"classes_"}):
        if callable(own[name]) == callable(declared[hook]):
            yield name, hook
    if inspect.isfunction(own.get("fit")) and "fit" in declared:
        options = (inspect.signature(each["fit"]).parameters.values() for each in (own, declared))
        yield from near(*({p.name for p in each if p.default is not p.empty} for each in options))


def depends_on_seed(method: object, augmentation: object, *, learned: bool) -> bool:
    augmented = learned and hasattr(original(augmentation), "train")
    return not is_deterministic(method) or (augmented and not is_deterministic(augmentation))


def is_deterministic(component: object) -> bool:
    """Whether it says that it does not depend on the seed. A subclass of ours must say so anew."""
    name, component = "is_deterministic", original(component)
    declared_by = next((b for b in type(component).__mro__ if name in vars(b)), type(component))
    inherited = is_own(declared_by.__module__) and not is_own(type(component).__module__)
    on_instance = name in getattr(component, "__dict__", ())
    return (on_instance or not inherited) and bool(getattr(component, name, False))
