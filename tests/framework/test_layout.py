import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[2] / "aeroexp"
LAYERS = ["io", "vision", "trainers", "tasks", "store", "runs", "report", "commands"]


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    source = "".join(path.read_text() for path in (PACKAGE / layer).rglob("*.py"))
    imported = set(re.findall(r"(?:from|import) aeroexp\.(\w+)", source))
    assert not imported & set(LAYERS[LAYERS.index(layer) + 1 :])
    assert bool(re.search(r"(from|import) mlflow", source)) == (layer == "store")
    if LAYERS.index(layer) > LAYERS.index("tasks"):
        assert not re.search(r"aeroexp\.tasks\.(classification|matching|tracking)", source)
