import os
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent
REAL_DATA = Path(os.environ.get("AEROEXP_DATA", ROOT.parent / "shared" / "data")).absolute()

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """No test reads or fills the user's cache, data folder or store."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AEROEXP_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("AEROEXP_IGNORE_LOAD", "1")  # tests run side by side
        patch.delenv("AEROEXP_DATA", raising=False)
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        yield


@pytest.fixture(scope="session")
def real_data():
    """`real_data("otb")` is that set's folder; the test is skipped where it is absent."""

    def folder(name):
        if not (REAL_DATA / name).exists():
            pytest.skip(f"needs {name} in AEROEXP_DATA")
        return REAL_DATA / name

    return folder


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty working folder, and so an empty store."""
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder
