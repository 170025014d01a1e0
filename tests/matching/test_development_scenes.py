import shutil

import pytest

from aeroexp.config.compose import compose
from aeroexp.config.hydra_adapter import Catalogue
from aeroexp.errors import UserError
from aeroexp.tasks.matching.datasets.folder import PairFolder
from aeroexp.tasks.matching.datasets.synthetic import SyntheticPairs

SPLIT = {"development": ("a", "c"), "test": ("b", "d")}


def scenes_in(dataset, *parts):
    return {item.partition("#")[0] for part in parts for item in dataset.items(part)}


def test_development_pairs_train_and_validate_and_the_others_test(folder):
    dataset = PairFolder(root=folder, **SPLIT)
    assert scenes_in(dataset, "test") == {"b", "d"}
    assert scenes_in(dataset, "train", "val") == {"a", "c"}
    assert not dataset.tests_on_development_data
    with pytest.raises(UserError, match="test_share has no effect"):
        PairFolder(root=folder, test_share=0.25, **SPLIT).splits()


def test_development_pairs_alone_are_split_and_said_to_be(folder):
    asked = PairFolder(root=folder, test_on="development", **SPLIT).splits()
    for path in folder.glob("*/[bd].png"):
        path.unlink()
    alone = PairFolder(root=folder, **SPLIT)
    assert alone.splits().equals(asked)
    assert asked.equals(PairFolder(root=folder).splits())
    assert alone.tests_on_development_data
    assert "Scored on development data" in alone.describe()


def test_a_test_pair_that_copies_a_development_pair_is_not_tested(folder):
    for side in ("visible", "infrared"):
        shutil.copy(folder / side / "a.png", folder / side / "d.png")
    dataset = PairFolder(root=folder, **SPLIT)
    assert scenes_in(dataset, "test") == {"b"}
    assert "Not tested, as near-copies of development scenes: d." in dataset.describe()


def test_known_scenes_leave_out_the_development_videos():
    dataset = SyntheticPairs(count=3, protocol="known", development=("scene01",))
    assert set(dataset.splits()["unit"]) == {"scene00", "scene02"}


@pytest.mark.parametrize(
    ("name", "counts"),
    [("roadscene", (111, 110)), ("m3svd", (2, 11)), ("sea", (3, 13)), ("otb", (7, 15))],
)
def test_the_published_parts_share_no_name(name, counts):
    config = compose(Catalogue(), {"dataset": name}).config["dataset"]
    development, test = set(config["development"]), set(config["test"])
    assert (len(development), len(test)) == counts
    assert not development & test
    assert all(isinstance(each, str) for each in development | test)
