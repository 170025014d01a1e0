import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from aeroexp import UserError
from aeroexp.io.files import files_in, replacing
from aeroexp.io.images import read_image
from aeroexp.io.tables import csv_text
from aeroexp.store.store import _key


@pytest.mark.parametrize("suffix", ["jpg", "png", "bmp", "webp"])
def test_a_truncated_file_is_an_error_not_a_grey_strip(tmp_path, suffix):
    path = tmp_path / f"cut.{suffix}"
    Image.fromarray(np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype="u1")).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(UserError, match=path.name):
        read_image(path)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [9000, 20000])
def test_a_huge_image_is_refused_from_its_header(tmp_path, side):
    (tmp_path / "huge.pgm").write_text(f"P5 {side} {side} 255\n")
    with pytest.raises(UserError, match=r"huge\.pgm.*limit"):
        read_image(tmp_path / "huge.pgm")


def test_files_come_in_natural_order_without_clutter(tmp_path):
    for name in ["frame10.JPG", "frame2.jpg", "._frame2.jpg", "Thumbs.db", ".DS_Store"]:
        (tmp_path / name).touch()
    assert [path.name for path in files_in(tmp_path)] == ["frame2.jpg", "frame10.JPG"]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(ZeroDivisionError), replacing(tmp_path / "a") as partial:
        partial.write_text("new")
        1 / 0  # noqa: B018
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_formulas_stay_text_and_numbers_stay_numbers():
    table = pd.DataFrame({"=a": ["=1+1", "@x", "-0.5", "F/A-18"], "b": [-1.0] * 4})
    assert csv_text(table).split() == [
        "'=a,b",
        "'=1+1,-1.0",
        "'@x,-1.0",
        "-0.5,-1.0",
        "F/A-18,-1.0",
    ]


@given(
    st.sampled_from(["<b>", "a_b & 50%", "=1+1", "F/A-18"]) | st.text("a./ :@\\\n中", min_size=1)
)
def test_any_name_becomes_a_legal_mlflow_key(name):
    from mlflow.utils.validation import _validate_metric_name

    _validate_metric_name(_key(f"accuracy/{name}"))
    assert _key(f"accuracy/{name}") != _key(f"accuracy/{name}+")
