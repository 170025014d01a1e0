import ast
import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[2] / "aeroexp"
LAYERS = ["io", "vision", "provenance", "trainers", "tasks", "store", "config", "runner"]
LAYERS += ["papers", "report", "commands"]
SOURCES = {path: path.read_text() for path in PACKAGE.rglob("*.py")}


def source_of(layer):
    return "".join(text for path, text in SOURCES.items() if path.is_relative_to(PACKAGE / layer))


def test_every_folder_is_a_layer():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    source = source_of(layer)
    imported = set(re.findall(r"(?:from|import) aeroexp\.(\w+)", source))
    assert not imported & set(LAYERS[LAYERS.index(layer) + 1 :])
    assert bool(re.search(r"(from|import) mlflow", source)) == (layer == "store")
    assert bool(re.search(r"(from|import) hydra", source)) == (layer == "config")
    if layer in ("store", "config", "runner", "report"):
        assert not re.search(r"from aeroexp\.(papers|tasks\.(classif|matching|tracking))", source)


def test_no_method_dataset_or_augmentation_is_untyped():
    untyped = [
        f"{path.name}: {node.arg}"
        for path, text in SOURCES.items()
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.arg)
        and node.arg in ("method", "dataset", "augmentation", "tracker")
        and ast.unparse(node.annotation) == "Any"
    ]
    assert untyped == []
