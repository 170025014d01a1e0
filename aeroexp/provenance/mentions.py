"""What a source file names besides its imports: files, and environment variables.

Compiled libraries such as OpenCV and ONNX Runtime open files where Python cannot see it, so a
file's name in the source counts as reading it.
"""

import ast
import functools
import re
from dataclasses import dataclass
from pathlib import Path

from aeroexp.io.files import file_digest

_GETTERS = {"getenv", "environ.get", "environ.setdefault"}
SECRET_VARIABLE = re.compile(r"PASS|SECRET|TOKEN|KEY", re.IGNORECASE)  # not even a hash is kept


@dataclass(frozen=True)
class Mentions:
    texts: frozenset[str]  # every string that may be a path, with * for an f-string's fields
    variables: frozenset[str]


def mentions(path: Path) -> Mentions:
    return _parsed(path, file_digest(path))


@functools.cache
def _parsed(path: Path, version: str) -> Mentions:
    try:
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
    except (SyntaxError, ValueError):  # compiled, or broken, which importing it will report
        nodes = []
    texts, outputs, variables = set(), set(), set()
    for node in nodes:
        match node:
            case ast.Constant(value=str(text)):
                texts.add(text)
            case ast.JoinedStr(values=[*_, ast.Constant(value=str(end))] as parts) if "." in end:
                texts.add(
                    "".join(str(p.value) if isinstance(p, ast.Constant) else "*" for p in parts)
                )
            case ast.Call(
                func=ast.Name(id="open"), args=[ast.Constant(name), ast.Constant(mode), *_]
            ):
                outputs |= set() if "r" in str(mode) else {name}
            case ast.Call(func=function, args=[ast.Constant(value=str(name)), *_]):
                variables |= {name} if _name_of(function) in _GETTERS else set()
            case ast.Subscript(value=mapping, slice=ast.Constant(value=str(name)), ctx=ast.Load()):
                variables |= {name} if _name_of(mapping) == "environ" else set()
    return Mentions(
        frozenset(text for text in texts - outputs if 0 < len(text) < 1024 and text.isprintable()),
        frozenset(name for name in variables if not SECRET_VARIABLE.search(name)),
    )


def _name_of(node: ast.expr) -> str:
    return ast.unparse(node).removeprefix("os.")
