import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from scipy.sparse.csgraph import connected_components

from aeroexp.errors import UserError
from aeroexp.io.images import read_image, write_image
from aeroexp.tasks.classification.datasets.image_folder import ImageFolder
from aeroexp.tasks.classification.datasets.splitting import deal, linked
from aeroexp.vision.copies import copy_groups, thumbnail
from aeroexp.vision.resizing import square

PAIRS = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 25)), min_size=1, max_size=60)


def pasted(image, ground):
    inside = np.hypot(*(np.mgrid[:96, :96] - 47.5)) < 37
    return Image.fromarray(np.where(inside[..., None], image, ground // 4 + 96))


CHANGES = {
    "mirrored": lambda image, _: ImageOps.mirror(image),
    "turned": lambda image, _: image.rotate(137, Image.BICUBIC),
    "both": lambda image, _: ImageOps.flip(image).rotate(-41, Image.BICUBIC),
    "turned and padded": lambda image, _: image.rotate(30, Image.BICUBIC, expand=True),
    "shifted": lambda image, _: image.crop((5, 2, 95, 92)),
    "darker and larger": lambda image, _: image.point(lambda v: v // 2).resize((300, 300)),
    "pasted": lambda image, ground: pasted(image.rotate(75, Image.BICUBIC), ground),
}


@pytest.mark.parametrize("change", CHANGES)
def test_copies_are_found_and_strangers_left_apart(change, picture):
    originals = [picture(n) for n in range(12)]
    copies = [
        CHANGES[change](Image.fromarray(i), picture("ground", n)) for n, i in enumerate(originals)
    ]
    groups = copy_groups(np.array([thumbnail(np.array(i)) for i in originals + copies]), 0.7)
    assert groups[:12].tolist() == groups[12:].tolist()
    assert len(set(groups)) == 12


def test_blank_and_lone_images_are_no_copies():
    assert copy_groups(np.zeros((3, 80, 80), np.uint8), 0.7).tolist() == [0, 1, 2]
    assert copy_groups(thumbnail(np.zeros((1, 7, 3), np.uint8))[None], 0.7).tolist() == [0]


@given(PAIRS)
def test_linked_gives_connected_components(pairs):
    a, b = np.array(pairs).T
    a = a * 5 + b % 3 + np.arange(len(a)) % 4
    _, expected = connected_components((a[:, None] == a) | (b[:, None] == b))
    found = linked(a, b)
    assert ((found[:, None] == found) == (expected[:, None] == expected)).all()


@given(PAIRS, st.sampled_from([0.1, 0.5, 0.8]), st.integers(0, 9))
def test_groups_stay_whole_and_a_class_with_two_reaches_both_parts(pairs, share, seed):
    labels, numbers = np.array(pairs).T
    groups = labels * 100 + numbers
    parts = deal(labels, groups, [1 - share, share], np.random.default_rng(seed))
    table = pd.DataFrame({"label": labels, "group": groups, "part": parts})
    assert table.groupby("group")["part"].nunique().max() == 1
    counts = table.groupby("label").nunique()
    assert (counts["part"] == counts["group"].clip(upper=2)).all()


def test_large_groups_are_tested_only_where_small_ones_cannot_fill_the_part():
    def tested(sizes, seed):
        groups = np.repeat(np.arange(len(sizes)), sizes)
        return frozenset(
            groups[deal(0 * groups, groups, [0.8, 0.2], np.random.default_rng(seed)) == 1]
        )

    assert all(min(tested([200, 50, 40] + [1] * 30, seed)) > 2 for seed in range(10))
    flights = {tested(range(40, 50), seed) for seed in range(10)}
    assert len(flights) > 5 and set(map(len, flights)) == {2}


def test_shares_are_met_in_each_class_and_only_the_split_seed_moves_them(folder_of):
    root = folder_of({"a": 30, "b": 10})
    tables = [
        ImageFolder(root=root, test_fraction=0.5, val_fraction=val, split_seed=seed).table
        for val, seed in [(0.2, 0), (0, 0), (0, 1)]
    ]
    counts = pd.crosstab(tables[0]["label"], tables[0]["part"])[["train", "val", "test"]]
    assert counts.to_numpy().tolist() == [[12, 3, 15], [4, 1, 5]]
    tested = [set(table.query("part == 'test'")["item"]) for table in tables]
    assert tested[0] == tested[1] != tested[2]


def test_folds_test_every_image_once_and_keep_copies_together(folder_of):
    root = folder_of({"a": 9, "b": 9})
    for n in range(9):
        Image.open(root / f"a/{n}.png").rotate(40 * n + 5, Image.BICUBIC).save(root / f"a/x{n}.jpg")
    tables = [ImageFolder(root=root, folds=3, fold=fold).table for fold in range(3)]
    assert (sum(table["part"] == "test" for table in tables) == 1).all()
    for table in tables:
        parts = table.set_index("item")["part"]
        assert all(parts[f"a/{n}.png"] == parts[f"a/x{n}.jpg"] for n in range(9))
    with pytest.raises(UserError, match=r"dataset\.folds"):
        ImageFolder(root=root, folds=3, fold=3)


def test_a_declared_group_stays_on_one_side_across_classes(folder_of):
    root = folder_of({f"{kind}/flight{n}": 3 for kind in "ab" for n in range(6)})
    table = ImageFolder(root=root, group_pattern=r"flight(\d+)").table
    assert table.groupby(table["item"].str[2:9])["part"].nunique().max() == 1
    assert table["unit"].nunique() == 6
    assert set(table["part"]) == {"train", "val", "test"}


def test_a_given_split_is_kept_and_its_leak_reported(folder_of):
    root = folder_of({"Train/a": 3, "Train/b": 3, "valid/a": 1, "test/a": 2, "test/b": 2})
    write_image(root / "test/a/9.png", read_image(root / "Train/a/0.png")[::-1])
    dataset = ImageFolder(root=root)
    assert dataset.table["part"].value_counts().to_dict() == {"train": 6, "test": 5, "val": 1}
    assert "leaks: 1 of 5 test images" in dataset.describe()


def test_a_class_too_small_to_split_is_named(folder_of):
    root = folder_of({"plenty": 5, "rare": 1})
    shutil.copy(root / "rare/0.png", root / "rare/again.png")
    with pytest.raises(UserError, match=r"Too small to split: 'rare'\."):
        ImageFolder(root=root).splits()


def test_a_class_that_is_all_one_chain_is_split_with_a_warning(folder_of, picture):
    root = folder_of({"varied": 4})
    for n in range(4):
        write_image(root / f"same/{n}.png", np.rot90(picture("one"), n))
    assert "All images of 'same' look like copies" in ImageFolder(root=root).describe()


def test_an_edited_image_is_searched_afresh(folder_of):
    root = folder_of({"a": 4, "b": 4})
    assert ImageFolder(root=root).table["unit"].nunique() == 8
    write_image(root / "a/1.png", np.rot90(read_image(root / "a/0.png")))
    assert ImageFolder(root=root).table["unit"].nunique() == 7


def test_grouping_takes_the_leak_out_of_aircraft5(real_data):
    grouped = ImageFolder(root=real_data("aircraft5"))
    careless = ImageFolder(root=real_data("aircraft5"), copy_threshold=None)
    assert 200 < grouped.table["unit"].nunique() < 539
    items = map(grouped.item, grouped.table["item"])
    pixels = np.float32([square(item.load(), 16).ravel() for item in items])
    distances = (pixels**2).sum(axis=1) - 2 * pixels @ pixels.T

    def nearest_neighbour_accuracy(table):
        train, test, labels = (
            table["part"] == "train",
            table["part"] == "test",
            table["label"].to_numpy(),
        )
        return (labels[train][distances[test][:, train].argmin(axis=1)] == labels[test]).mean()

    leaky, honest = (nearest_neighbour_accuracy(found.table) for found in (careless, grouped))
    assert leaky > honest + 0.15
