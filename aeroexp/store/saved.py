"""A fitted method as a file.

One of aeroexp's own is a NumPy archive: named arrays, and a JSON tree of stable names, versions and
constructor arguments. A scikit-learn estimator inside it that holds only plain values and arrays
goes into the same tree. Other objects are saved with skops if they are scikit-learn's, and are
pickled if not. Any other method is a pickle as a whole.
"""

import inspect
import io
import json
import pickle
import sys
from contextlib import nullcontext, suppress
from pkgutil import resolve_name
from typing import Any

import cloudpickle
import numpy as np

from aeroexp.errors import UserError
from aeroexp.store import migrations
from aeroexp.store.names import NAMES, PATHS, STATES, path_of

_ARCHIVE, _PICKLE, _SKOPS = "method.npz", "method.pkl", "method.skops"
_TREE, _ESTIMATOR = "method.json", "scikit-learn estimator"
_HARMLESS_TYPES = {"numpy.dtype", "collections.OrderedDict", "functools.partial", *NAMES}
_HARMLESS_TYPES |= {"builtins.tuple", "builtins.dict"}  # in the config of an estimator object


def serialise(method: object) -> tuple[str, bytes]:
    """The file's name and content."""
    if path_of(type(method)) not in NAMES:
        return _PICKLE, cloudpickle.dumps(method)
    arrays: dict[str, Any] = {}
    others: list[object] = []
    files = [(_TREE, json.dumps(_packed(method, "method", arrays, others)).encode())]
    files += [_serialise_others(others)] if others else []
    arrays |= {name: np.frombuffer(content, np.uint8) for name, content in files}
    np.savez(buffer := io.BytesIO(), allow_pickle=False, **arrays)
    return _ARCHIVE, buffer.getvalue()


def deserialise(name: str, content: bytes) -> Any:
    """Only for content that is trusted, or that has no `foreign_code`."""
    if name == _PICKLE:
        return pickle.loads(content)
    if name == _SKOPS:
        loaded = _skops().loads(content, trusted=_skops().get_untrusted_types(data=content))
        return migrations.method_from_format_1(loaded)
    with np.load(io.BytesIO(content)) as arrays:
        others = [each for file in _files_in(arrays) for each in deserialise(*file)]
        return _unpacked(json.loads(arrays[_TREE].tobytes()), arrays, others)


def foreign_code(name: str, content: bytes) -> list[str]:
    """What loading the file would run that is neither aeroexp's nor scikit-learn's."""
    if name == _PICKLE:
        return ["a pickle"]
    if name == _SKOPS:
        types = map(migrations.moved, _skops().get_untrusted_types(data=content))
        return [each for each in types if not is_harmless(each)]
    with np.load(io.BytesIO(content)) as arrays:
        return [each for file in _files_in(arrays) for each in foreign_code(*file)]


def is_harmless(path: str) -> bool:
    """One of our classes, or one that scikit-learn defines and does not merely import."""
    with suppress(ImportError, AttributeError, ValueError):
        if path.startswith("sklearn.") and inspect.isclass(found := resolve_name(path)):
            return found.__module__.startswith("sklearn.")
    return path in _HARMLESS_TYPES


def _skops() -> Any:
    """Its import walks all of scikit-learn, one corner of which would spend a second on torch."""
    corner = "sklearn.externals.array_api_compat.torch"
    hidden = "skops.io" not in sys.modules and corner not in sys.modules
    if hidden:
        sys.modules[corner] = None  # type: ignore[assignment]
    try:
        import skops.io
    finally:
        if hidden:
            del sys.modules[corner]
    return skops.io


def _files_in(arrays: Any) -> list[tuple[str, bytes]]:
    return [(name, arrays[name].tobytes()) for name in (_SKOPS, _PICKLE) if name in arrays]


def _serialise_others(others: list[object]) -> tuple[str, bytes]:
    if all(type(each).__module__.startswith(("sklearn.", "numpy")) for each in others):
        with suppress(TypeError):  # skops' refusal of a type that it does not know
            if not foreign_code(_SKOPS, content := _skops().dumps(others)):
                return _SKOPS, content
    return _PICKLE, cloudpickle.dumps(others)


def _is_estimator(path: str) -> bool:
    if not (path.startswith("sklearn.") and is_harmless(path)):
        return False
    from sklearn.base import BaseEstimator

    return issubclass(resolve_name(path), BaseEstimator)


def _packed_estimator(value: Any, where: str, arrays: dict[str, Any]) -> dict[str, Any] | None:
    """None unless it is plain. That spares most runs the import of skops, which takes a second."""
    if not _is_estimator(path := path_of(type(value))):
        return None
    own: dict[str, Any] = {}
    others: list[object] = []
    state = _packed(value.__getstate__(), where, own, others, keep_types=True)
    if others:
        return None
    arrays |= own
    return {"class": _ESTIMATOR, "version": 1, "path": path, "state": state}


def _packed(
    value: Any, where: str, arrays: dict[str, Any], others: list[object], keep_types: bool = False
) -> Any:
    """`value` as JSON. Its arrays, named by `where` they are, and its other objects go aside.

    With `keep_types`, NumPy's scalars stay such.
    """

    def each(values: dict[Any, Any], within: str = where) -> dict[str, Any]:
        return {
            k: _packed(v, f"{within}/{k}", arrays, others, keep_types) for k, v in values.items()
        }

    if keep_types and isinstance(value, np.generic):
        return {"scalar": _packed(np.asarray(value), where, arrays, others)}
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or type(value) in (bool, int, float, str):
        return value
    if type(value) in (list, tuple):
        return {type(value).__name__: list(each(dict(enumerate(value))).values())}
    if type(value) is dict and all(isinstance(key, str) for key in value):
        return {"dict": each(value)}
    if type(value) is np.ndarray and not value.dtype.hasobject:
        arrays[where] = value
        return {"array": where}
    if (name := NAMES.get(path_of(type(value)))) is None:
        # An estimator that holds itself is given up as a whole, at the top.
        with nullcontext() if keep_types else suppress(RecursionError):
            if estimator := _packed_estimator(value, where, arrays):
                return estimator
        others.append(value)
        return {"other": len(others) - 1}
    version, attributes = STATES.get(name, (1, {}))
    held = {key: v for key, v in value.__getstate__().items() if not key.startswith("_")}
    state = {stored: held.pop(key) for stored, key in attributes.items() if key in held}
    if unlisted := held.keys() - inspect.signature(type(value)).parameters.keys():
        raise TypeError(f"{name} holds {min(unlisted)}, which store/names.py does not list")
    arguments = each(held, f"{where}/arguments")
    return {"class": name, "version": version, "arguments": arguments, "state": each(state)}


def _unpacked(tree: Any, arrays: Any, others: list[object]) -> Any:
    def each(values: dict[str, Any]) -> dict[str, Any]:
        return {key: _unpacked(value, arrays, others) for key, value in values.items()}

    match tree:
        case {"list": values} | {"tuple": values}:
            items = [_unpacked(value, arrays, others) for value in values]
            return items if "list" in tree else tuple(items)
        case {"dict": values}:
            return each(values)
        case {"array": name}:
            return arrays[name]
        case {"other": index}:
            return others[index]
        case {"scalar": array}:
            return _unpacked(array, arrays, others)[()]
        case {"class": name, "version": 1, "path": path} if name == _ESTIMATOR:
            if not _is_estimator(path):
                raise UserError(
                    f"The saved method has a {path}, which is no scikit-learn estimator here."
                )
            estimator = object.__new__(resolve_name(path))
            estimator.__setstate__(_unpacked(tree["state"], arrays, others))
            return estimator
        case {"class": name}:
            version, attributes = STATES.get(name, (1, {}))
            if name not in PATHS or tree["version"] != version:
                raise UserError(f"This {name} was saved by a newer aeroexp. Upgrade to load it.")
            made = resolve_name(PATHS[name])(**each(tree["arguments"]))
            state = {attributes[stored]: value for stored, value in each(tree["state"]).items()}
            getattr(made, "__setstate__", vars(made).update)(state)
            return made
    return tree
