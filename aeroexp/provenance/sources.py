"""Which source files and libraries a module depends on, found without importing it."""

import ast
import functools
import importlib.metadata
import inspect
import os
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from pathlib import Path

from aeroexp.io.files import digest, file_digest, remembered

_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
_DYNAMIC_IMPORTS = {"import_module", "__import__", "spec_from_file_location", "run_path", "exec"}
_COMPUTED = "*"  # stands for imports that only running the code would reveal
# Marks of an environment, a store, a stored run and an exported model, which hold copies of source.
_NOT_SOURCE = {"pyvenv.cfg", "conda-meta", "mlflow.db", "run.json", "MLmodel"}
# What aeroexp's own modules import that cannot change a result.
_BOOKKEEPING = (
    *("aeroexp.config.compose.", "aeroexp.errors.", "aeroexp.progress.", "aeroexp.provenance."),
    *("aeroexp.store.", "aeroexp.trainers.progress.", "cloudpickle.", "huggingface_hub."),
    *("numba.core.event.", "platformdirs.", "psutil.", "pydantic.", "pydantic_core."),
)
# The libraries that others compute with. Any other counts only where a run's code imports it.
_NUMERIC = re.compile(
    r"numpy|scipy|scikit-learn|torch(vision)?|pillow|opencv-.*|llvmlite|jax(lib)?"
)
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))


@dataclass(frozen=True)
class Code:
    """Everything that some modules import, directly or not."""

    files: dict[str, Path]  # aeroexp's and the user's, by module name
    libraries: frozenset[str]  # top-level import names
    complete: bool  # False if some imports are computed, and `files` is a generous guess

    @property
    def digests(self) -> dict[str, str]:
        return {name: _parsed(name, path)[0] for name, path in sorted(self.files.items())}

    @property
    def user_files(self) -> dict[str, Path]:
        return {name: path for name, path in self.files.items() if not is_own(name)}

    @property
    def versions(self) -> dict[str, str]:
        names = {name for top in self.libraries for name in _distributions().get(top, [])}
        return dict(sorted(pair for name in names for pair in _versions(name).items()))


def is_own(module: str) -> bool:
    return module.partition(".")[0] == "aeroexp"


def is_users(module: str) -> bool:
    return not is_own(module) and not _is_library(module.partition(".")[0])


def code_of(names: Iterable[str]) -> Code:
    """Follow imports from dotted `names`, each a module or something defined in one."""
    files: dict[str, Path] = {}
    libraries: set[str] = set()
    swept: dict[str, Path] = {}
    pending, seen = list(names), set()
    while pending:
        name = pending.pop()
        if name in seen:
            continue
        seen.add(name)
        pending += [name.rpartition(".")[0]] if "." in name else []
        top = name.partition(".")[0]
        if not is_own(name) and name not in swept and _is_library(top):
            libraries |= {top} - sys.stdlib_module_names
        elif name != "aeroexp" and (path := swept.get(name) or _source_path(name)):
            files[name] = path  # all but aeroexp's root, which only re-exports
            imports = _parsed(name, path)[1]
            skipped = (_COMPUTED, *(_BOOKKEEPING if is_own(name) else ()))
            pending += [each for each in imports if not f"{each}.".startswith(skipped)]
            if _COMPUTED in imports and not is_own(name) and path not in swept.values():
                swept |= _everything_near(name, path)
                pending += swept
                seen -= swept.keys() - files.keys()
    # A changed sys.path gives a file a second name, but only once that code has run.
    aliases = {name for name in files.keys() - swept.keys() if files[name] in swept.values()}
    kept = {name: path for name, path in files.items() if name == "__main__" or name not in aliases}
    return Code(kept, frozenset(libraries), complete=not swept)


def _everything_near(module: str, path: Path) -> dict[str, Path]:
    """Where imports are computed, any file of the project, or of the package, may be meant."""
    root, top = Path.cwd(), Path.cwd()
    if not path.is_relative_to(root) or _LIBRARY_FOLDERS & set(path.parts):
        depth = module.count(".") + (path.name == "__init__.py")
        root, top = path.parents[depth], path.parents[max(depth - 1, 0)]
    found = {module: path}
    for folder, subfolders, names in os.walk(top):
        is_output = bool(_NOT_SOURCE & {*names, *subfolders}) and folder != str(top)
        subfolders[:] = [name for name in subfolders if name[0] != "." and not is_output]
        for file in (
            Path(folder, name) for name in names if name.endswith(".py") and not is_output
        ):
            dotted = ".".join(file.relative_to(root).with_suffix("").parts)
            found[dotted.removesuffix(".__init__")] = file
    return found


def loaded_user_files() -> dict[str, Path]:
    """The imported modules that are neither aeroexp's nor a library's."""
    files = {
        name: vars(module).get("__file__") for name, module in list(sys.modules.items()) if module
    }
    paths = {name: Path(file) for name, file in files.items() if file and not is_own(name)}
    return {
        name: path.absolute()
        for name, path in paths.items()
        if not is_library_file(path) and path.is_file()
    }


def is_library_file(path: Path) -> bool:
    return bool(_LIBRARY_FOLDERS & set(path.parts)) or path.is_relative_to(_STANDARD_LIBRARY)


def code_digest(name: str) -> str:
    """One hash for a module, all that it imports, and their versions."""
    return _own_code_digest(name) if is_own(name) else _code_digest(name)


def settings_digest(component: object) -> str | None:
    """Names one of aeroexp's own objects by its code and its constructor's arguments.

    None for anyone else's, or for one that holds a function: those may depend on anything.
    """
    kind = type(component)
    if not is_own(kind.__module__):
        return None
    # Conditions and counts choose among its outputs, and change none.
    names = [
        n
        for n in inspect.signature(kind).parameters
        if not n.endswith(("conditions", "_per_class"))
    ]
    settings = {name: getattr(component, name) for name in names}
    if any(map(callable, settings.values())):
        return None
    return digest(kind.__qualname__, code_digest(kind.__module__), settings)


def _code_digest(name: str) -> str:
    code = code_of([name])
    return digest(code.digests, code.versions)


def _find(name: str, path: list[str] | None) -> ModuleSpec | None:
    specs = (finder.find_spec(name, path) for finder in sys.meta_path)
    return next(filter(None, specs), None)


def _spec(name: str) -> ModuleSpec | None:
    """Like `importlib.util.find_spec`, which would import the parent packages."""
    parent = name.rpartition(".")[0]
    if not parent:
        return _find(name, None)
    package = _spec(parent)
    if not package or not package.submodule_search_locations:
        return None
    # The bare name, because a namespace package's spec looks for its parent in sys.modules.
    return importlib.machinery.PathFinder.find_spec(
        name.rpartition(".")[2], list(package.submodule_search_locations)
    )


def _source_path(name: str) -> Path | None:
    if name == "__main__":
        script = getattr(sys.modules["__main__"], "__file__", None)
        return Path(script) if script else None
    spec = _own_spec(name) if is_own(name) else _spec(name)
    return Path(spec.origin) if spec and spec.origin and spec.has_location else None


_known_libraries: set[str] = set()


def _is_library(top: str) -> bool:
    """Installed from a release, so that its version stands for its source."""
    if top in _known_libraries:
        return True
    spec = None if top == "__main__" else _find(top, None)
    if spec is None:
        return False
    place = Path(spec.origin or next(iter(spec.submodule_search_locations or []), ""))
    if _LIBRARY_FOLDERS & set(place.parts):
        released = not any(map(_installed_from_source, _distributions().get(top, [])))
    else:
        released = spec.origin in ("built-in", "frozen") or place.is_relative_to(_STANDARD_LIBRARY)
    _known_libraries.update([top] if released else [])
    return released


def _installed_from_source(distribution: str) -> bool:
    """`pip install .` or `git+...`: such a package can change and keep its version."""
    origin = importlib.metadata.distribution(distribution).read_text("direct_url.json") or ""
    return "dir_info" in origin or "vcs_info" in origin


def _parsed(module: str, path: Path) -> tuple[str, list[str]]:
    """A hash of the file's syntax tree, and the dotted names that it imports."""
    return _own_parsed(module, path) if is_own(module) else _parse(module, path)


def _parse(module: str, path: Path) -> tuple[str, list[str]]:
    def parse() -> tuple[str, list[str]]:
        tree = _WithoutDocstrings().visit(ast.parse(path.read_bytes()))
        return digest(ast.dump(tree)), sorted(set(_walk(tree)))

    try:  # parsing takes most of a plan's time, so its result is kept by the file's hash
        key = digest(file_digest(path), file_digest(Path(__file__)), sys.version)
        syntax, imports = remembered(key, parse)
    except (SyntaxError, ValueError):  # compiled, or broken, which importing it will report
        return file_digest(path), []
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    levels = [(name, len(name) - len(name.lstrip("."))) for name in imports]
    return syntax, [f"{package.rsplit('.', n - 1)[0]}.{x[n:]}" if n else x for x, n in levels]


class _WithoutDocstrings(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else node

    def visit_Pass(self, node: ast.Pass) -> None:
        """A docstring can take its place."""


def _walk(node: ast.AST) -> Iterator[str]:
    children: Iterable[ast.AST] = ast.iter_child_nodes(node)
    match node:
        case ast.Import(names=names):
            yield from (alias.name for alias in names)
        case ast.ImportFrom(module=module, names=names, level=level):
            prefix = "." * level + (f"{module}." if module else "")
            yield from (prefix + alias.name for alias in names)
        case ast.If(test=ast.Name(id="TYPE_CHECKING"), orelse=otherwise):
            children = otherwise
        case ast.Call(func=ast.Name(id=called) | ast.Attribute(attr=called)):
            yield from [_COMPUTED] if called in _DYNAMIC_IMPORTS else []
        case ast.Attribute(value=ast.Name(id="sys"), attr="path"):
            yield _COMPUTED
    for child in children:
        yield from _walk(child)


@functools.cache
def _distributions() -> dict[str, list[str]]:
    """Import name to distribution names. The scan takes a second, so it is kept per environment."""
    folders = [Path(p) for p in sys.path if Path(p).name in _LIBRARY_FOLDERS and Path(p).is_dir()]
    installed = sorted(path.name for folder in folders for path in folder.glob("*-info"))
    return remembered(digest(installed), lambda: dict(importlib.metadata.packages_distributions()))


@functools.cache
def _versions(distribution: str) -> dict[str, str]:
    """Its own, and those of the numeric libraries that it requires."""
    found = importlib.metadata.distribution(distribution)
    versions = {distribution: found.version}
    for requirement in found.requires or []:
        name = re.split(r"[^\w.-]", requirement)[0].lower()
        if _NUMERIC.fullmatch(name) and "extra" not in requirement.partition(";")[2]:
            with suppress(importlib.metadata.PackageNotFoundError):
                versions |= _versions(name)
    return versions


# A process keeps running the aeroexp that it imported, so these answers never change in it.
_own_spec = functools.cache(_spec)
_own_parsed = functools.cache(_parse)
_own_code_digest = functools.cache(_code_digest)
