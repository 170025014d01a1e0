"""A name under which any process can import a class or a function.

One from a script or a notebook has none. Its source is copied into a module in the working folder,
with the imports, definitions and constants that it uses, and is from then on the user's own code
like any other.
"""

import ast
import builtins
import inspect
import linecache
import logging
import re
import symtable
import sys
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from aeroexp.config.build import locate
from aeroexp.config.sameness import first_difference
from aeroexp.errors import UserError
from aeroexp.io.files import digest, replacing
from aeroexp.provenance import project
from aeroexp.provenance.sources import is_users

log = logging.getLogger("aeroexp")
FOLDER = "captured"
_MOST_CHARACTERS = 100_000  # of a constant
_HEADER = '"""Copied by aeroexp from a script or a notebook. Stored runs import it."""'
Definition = ast.ClassDef | ast.FunctionDef


class _NotCopied(Exception):
    """Says what stands in the way."""


def name_of(thing: Any, where: str) -> str:
    name = getattr(thing, "__name__", repr(thing))
    copied: dict[str, Any] = {}
    try:
        path = _importable_name(thing) or _copy(thing, copied)
    except _NotCopied as cause:
        if thing.__module__ != "__main__" or vars(sys.modules["__main__"]).get(name) is not thing:
            raise UserError(f"{where} cannot be identified: {cause}.") from None
        log.warning("A run with %s is never reused and cannot be verified: %s.", name, cause)
        return f"__main__.{name}"
    project.refresh([path] * is_users(path))
    module = path.rpartition(".")[0]
    for other, value in ({path.rpartition(".")[2]: thing} | copied).items():
        if part := first_difference(value, locate(f"{module}.{other}"), other):
            raise UserError(
                f"{where} cannot be identified: {part} is not as its source now gives it. "
                "Define or import it again, and make a new object."
            )
    return path


def without_version(text: str) -> str:
    """The same for the names of all copies of one class, however it was edited in between."""
    return re.sub(rf"\b({FOLDER}\.\w+)_[0-9a-f]{{8}}\b", r"\1", text)


def _importable_name(thing: Any) -> str | None:
    """A library's is its shortest, as `sklearn.svm.SVC`, since its private modules move."""
    module = getattr(thing, "__module__", None) or "numpy" * isinstance(thing, np.ufunc)
    name = getattr(thing, "__qualname__", None) or getattr(thing, "__name__", "<>")
    if module in ("", "__main__") or "<" in name:
        return None
    if is_users(module):
        return f"{module}.{name}" if _has_file(module) else None
    public = module.partition("._")[0]
    is_public = getattr(sys.modules.get(public), name, None) is thing
    return f"{public if is_public else module}.{name}"


def _has_file(module: str) -> bool:
    with suppress(UserError):
        return bool(getattr(locate(module), "__file__", None))
    return False


def _copy(thing: Any, bound: dict[str, Any]) -> str:
    """Its name in the new module. `bound` receives what each of that module's names stands for."""
    statements: dict[str, str] = {}
    _define(thing, statements, bound)
    text = "\n\n".join([_HEADER, "from __future__ import annotations", *statements.values()]) + "\n"
    module = f"{thing.__name__.lower()}_{digest(text)[:8]}"
    path = Path(FOLDER, f"{module}.py")
    if not path.exists() or path.read_text("utf-8") != text:
        with replacing(path) as partial:
            partial.write_text(text, "utf-8")
    return f"{FOLDER}.{module}.{thing.__name__}"


def _define(thing: Any, statements: dict[str, str], bound: dict[str, Any]) -> None:
    """Add its definition to `statements`, after those of the names that it uses."""
    node = _definition(thing)
    source, scope = ast.unparse(node), _scope(thing)
    bound[node.name] = thing
    annotated = (getattr(each, "annotation", None) for each in ast.walk(node))
    in_hints = {n.id for a in annotated if a for n in ast.walk(a) if isinstance(n, ast.Name)}
    for name in sorted(in_hints | set(_global_names(symtable.symtable(source, "<copy>", "exec")))):
        if name in scope and not name.startswith("__"):
            _bind(name, scope[name], statements, bound)
        elif not hasattr(builtins, name) and name not in {*bound, *in_hints}:
            raise _NotCopied(
                f"{node.name} uses `{name}`, which is not at hand. Move it to a module"
            )
    for each in ast.walk(node):  # `import scipy.ndimage` binds only `scipy`
        if isinstance(each, ast.Attribute) and isinstance(each.value, ast.Name):
            package = bound.get(each.value.id)
            if inspect.ismodule(package) and f"{package.__name__}.{each.attr}" in sys.modules:
                module = f"{package.__name__}.{each.attr}"
                statements[module] = f"import {module} as _"
    statements[node.name] = source


def _bind(name: str, value: Any, statements: dict[str, str], bound: dict[str, Any]) -> None:
    if name in bound:
        if bound[name] is not value and first_difference(bound[name], value, name):
            raise _NotCopied(f"`{name}` has been defined anew since. Make a new object")
        return
    bound[name] = value
    if inspect.ismodule(value):
        statements[name] = f"import {value.__name__} as {name}"
    elif not hasattr(value, "__name__"):
        statements[name] = _constant(name, value)
    elif path := _importable_name(value):
        module, _, attribute = path.rpartition(".")
        statements[name] = f"from {module} import {attribute} as {name}"
    else:
        if value.__name__ == name or value.__name__ not in bound:
            _define(value, statements, bound)
        statements.setdefault(name, f"{name} = {value.__name__}")


def _constant(name: str, value: Any) -> str:
    if isinstance(value, Path):
        return f"import pathlib as _pathlib\n{name} = _pathlib.Path({str(value)!r})"
    is_numpy = isinstance(value, np.ndarray | np.generic)
    if not is_numpy or value.size < _MOST_CHARACTERS:
        text = repr(plain := value.tolist() if is_numpy else value)
        with suppress(ValueError, SyntaxError):
            if len(text) < _MOST_CHARACTERS and ast.literal_eval(text) == plain:
                if not is_numpy:
                    return f"{name} = {text}"
                return f"import numpy as _np\n{name} = _np.array({text}, '{value.dtype}')[()]"
    raise _NotCopied(
        f"it uses the global `{name}`, which is no small constant. Make that an argument"
    )


def _global_names(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced())
    for child in table.get_children():
        yield from _global_names(child)


def _functions(thing: Any) -> list[Any]:
    """Those that were written in its body."""
    members = vars(thing).values() if inspect.isclass(thing) else [thing]
    found = (getattr(m, "__func__", None) or getattr(m, "fget", None) or m for m in members)
    found = (inspect.unwrap(each) for each in found if callable(each))
    return [
        each
        for each in found
        if inspect.isfunction(each) and each.__code__.co_qualname.startswith(thing.__qualname__)
    ]


def _scope(thing: Any) -> dict[str, Any]:
    functions = _functions(thing)
    module = getattr(sys.modules.get(thing.__module__), "__dict__", {})
    scope = dict(functions[0].__globals__ if functions else module)
    scope |= {b.__name__: b for b in getattr(thing, "__bases__", ()) if b is not object}
    for function in functions:
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        scope |= {name: cell.cell_contents for name, cell in cells}
    return scope


def _definition(thing: Any) -> Definition:
    if thing.__name__ == "<lambda>":
        raise _NotCopied("a lambda has no name. Write it with `def`")
    for source, line in _sources(thing):
        with suppress(SyntaxError):
            for node in ast.walk(ast.parse(source)):
                if isinstance(node, Definition) and node.name == thing.__name__:
                    first = min(each.lineno for each in (node, *node.decorator_list))
                    if line is None or first <= line <= (node.end_lineno or 0):
                        return node
    raise _NotCopied(f"the source of {thing.__name__} cannot be found. Move it to a module")


def _sources(thing: Any) -> Iterator[tuple[str, int | None]]:
    """Texts that may define it, each with a line inside the definition where one is known.

    A notebook's class has no file, but each of its functions knows the cell that it is in.
    """
    if functions := _functions(thing):
        code = functions[0].__code__
        linecache.checkcache(code.co_filename)
        yield "".join(linecache.getlines(code.co_filename)), code.co_firstlineno
        return
    with suppress(OSError, TypeError):
        yield textwrap.dedent(inspect.getsource(thing)), None
    for entry in reversed(list(linecache.cache.values())):
        if len(entry) == 4 and entry[1] is None:  # a cell, since it has no file's time
            yield "".join(entry[2]), None
