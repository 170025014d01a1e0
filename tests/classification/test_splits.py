import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from scipy.sparse.csgraph import connected_components

from aeroexp.errors import UserError
from aeroexp.io.images import images_in, read_image, write_image
from aeroexp.seeding import rng_for
from aeroexp.tasks.classification.datasets.image_csv import ImageCsv
from aeroexp.tasks.classification.datasets.image_folder import ImageFolder
from aeroexp.tasks.classification.datasets.splitting import fold_split, holdout_split, split_groups
from aeroexp.vision.components import linked
from aeroexp.vision.near_copies.copies import copy_groups, thumbnail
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
    parts = split_groups(labels, groups, [1 - share, share], np.random.default_rng(seed))
    table = pd.DataFrame({"label": labels, "group": groups, "part": parts})
    assert table.groupby("group")["part"].nunique().max() == 1
    counts = table.groupby("label").nunique()
    assert (counts["part"] == counts["group"].clip(upper=2)).all()


def test_large_groups_are_tested_only_where_small_ones_cannot_fill_the_part():
    def tested(sizes, seed):
        groups = np.repeat(np.arange(len(sizes)), sizes)
        return frozenset(
            groups[split_groups(0 * groups, groups, [0.8, 0.2], np.random.default_rng(seed)) == 1]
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


@pytest.mark.parametrize(("fraction", "count"), [(0.05, 8), (0.15, 24), (0.5, 80)])
def test_no_seed_tests_on_the_usual_validation_part(fraction, count):
    labels, groups = np.arange(200) % 2, np.arange(200)
    runs = np.array([holdout_split(labels, groups, 0.2, fraction, seed) for seed in range(20)])
    val, test = runs == "val", runs == "test"
    assert set(val.sum(axis=1)) == {count} and set(test.sum(axis=1)) == {40}
    assert (val.all(axis=0) & ~test.any(axis=0)).sum() == min(count, 24)
    assert ((holdout_split(labels, groups, 0.2, 0, 3) == "test") == test[3]).all()


def test_the_validation_part_is_in_no_fold():
    labels, groups = np.arange(200) % 2, np.arange(200)
    runs = [fold_split(labels, groups, 5, fold, 0.15, seed) for seed in (0, 1) for fold in range(5)]
    val, tests = np.array(runs) == "val", (np.array(runs) == "test").sum(axis=0)
    assert (val == val[0]).all() and val[0].sum() == 24
    assert (tests == np.where(val[0], 0, 2)).all()


@given(PAIRS, st.sampled_from([0, 0.05, 0.15, 0.4]), st.sampled_from([0.1, 0.5, 0.9]))
def test_the_reserve_leaves_a_small_class_its_training_and_test_groups(pairs, val, test):
    labels, numbers = np.array(pairs).T
    groups = labels * 100 + numbers
    parts = holdout_split(labels, groups, test, val, 0)
    folds = np.array([fold_split(labels, groups, 3, fold, val, 0) for fold in range(3)])
    for mine in (labels == label for label in set(labels)):
        count = len(set(groups[mine]))
        assert count < 2 or {"train", "test"} <= set(parts[mine])
        assert count < 3 or (folds[:, mine] == "test").any(axis=1).all()
        assert ("val" in parts[mine]) == (count > 2 and val > 0)


def test_folds_test_every_image_once_and_keep_copies_together(folder_of):
    root = folder_of({"a": 9, "b": 9})
    for n in range(9):
        Image.open(root / f"a/{n}.png").rotate(40 * n + 5, Image.BICUBIC).save(root / f"a/x{n}.jpg")
    tables = [ImageFolder(root=root, folds=3, fold=fold, val_fraction=0).table for fold in range(3)]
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


def test_copies_of_test_images_are_left_out_of_a_given_split(folder_of):
    root = folder_of({"Train/a": 3, "Train/b": 3, "valid/a": 4, "test/a": 2, "test/b": 2})
    for copy, of in {
        "test/a/8": "Train/a/0",
        "test/a/9": "valid/a/0",
        "valid/a/1": "Train/a/1",
    }.items():
        write_image(root / f"{copy}.png", read_image(root / f"{of}.png")[::-1])
    clean, exact = ImageFolder(root=root), ImageFolder(root=root, given_split="exact")
    assert clean.table["part"].value_counts().to_dict() == {"train": 5, "test": 6, "val": 2}
    assert clean.table.groupby("unit")["part"].nunique().max() == 1
    assert "1 of 6 train images are left out" in clean.describe()
    assert exact.table["part"].value_counts().to_dict() == {"train": 6, "test": 6, "val": 3}
    assert "leaks: 1 of 6 test images" in exact.describe()


@pytest.mark.parametrize(
    ("part", "message"), [("val", "val part is a copy of the test"), ("train", "every training")]
)
def test_a_part_that_is_a_copy_of_the_test_is_refused(folder_of, part, message):
    root = folder_of({f"{p}/{c}": 4 for p in {"train", "val", "test"} - {part} for c in "ab"})
    shutil.copytree(root / "test", root / part)
    with pytest.raises(UserError, match=f"{message}.*given_split=ignore"):
        ImageFolder(root=root).splits()
    anew = ImageFolder(root=root, given_split="ignore").table
    assert len(anew) == 24 and anew.groupby("unit")["part"].nunique().max() == 1


def test_copies_with_different_labels_stay_together_and_are_named(folder_of):
    root = folder_of({"a": 8, "b": 8})
    for n in range(3):
        Image.open(root / f"a/{n}.png").rotate(25 * n, Image.BICUBIC).save(root / f"b/x{n}.jpg")
    dataset = ImageFolder(root=root)
    assert dataset.table["unit"].nunique() == 16
    assert (
        "6 images have a copy with a different label, such as a/0.png and b/x0"
        in dataset.describe()
    )


def footage(name, step, tint=0, count=6):
    """A camera pans by `step` pixels a frame, while a square crosses its view."""
    rng = rng_for(name)
    ground = cv2.GaussianBlur(rng.random((72, 96 + step * count), np.float32), (0, 0), 2)
    ground = (ground[..., None] - 0.5) * 600 + 128 + rng.uniform(-tint, tint, 3)
    for n in range(count):
        frame = ground[:, step * n :][:, :96].clip(0, 255).astype(np.uint8)
        frame[8:28, 12 * n : 12 * n + 20] = rng.integers(0, 255, 3)
        yield frame


@pytest.mark.parametrize(
    ("name", "step", "tint"),
    [
        ("{label}/{number:04}.jpg", 0, 0),
        ("{label}/{number:04}.jpg", 30, 0),
        ("{label}/x{clip}/{frame}.jpg", 30, 0),
        ("{label}/frame{frame}_of_{clip}.jpg", 30, 0),
        ("{label}/clip{clip}_frame{frame:03}.jpg", 100, 0),
        ("{label}/x{clip}/{frame}.jpg", 100, 90),
        ("all/{number}.jpg", 30, 0),
    ],
)
def test_each_clip_is_one_group(tmp_path, name, step, tint):
    rows = []
    for clip in range(10):
        for frame, image in enumerate(footage(clip, step, tint)):
            label = "ab"[clip % 2]
            path = name.format(label=label, clip=clip, frame=frame, number=len(rows))
            write_image(tmp_path / path, image)
            rows.append((path, label, clip))
    truth = pd.DataFrame(rows, columns=["path", "label", "clip"]).set_index("path")
    truth.to_csv(tmp_path / "labels.csv")
    for reader in (ImageCsv,) if name.startswith("all") else (ImageCsv, ImageFolder):
        table = reader(root=tmp_path).table.join(truth["clip"], "item")
        assert table["unit"].nunique() == len(table[["unit", "clip"]].drop_duplicates()) == 10


def test_a_clip_is_followed_across_the_folders_of_a_split(folder_of):
    root = folder_of({f"{part}/{label}": 2 for part in ("train", "test") for label in "ab"})
    for n, image in enumerate(footage("one", 30)):
        write_image(root / ("test" if n == 3 else "train") / f"a/x{n}.png", image)
    assert "5 of 9 train images are left out" in ImageFolder(root=root).describe()


def test_batches_of_unrelated_images_are_no_clips(folder_of):
    root = folder_of({f"{label}/batch{n}": 6 for label in "ab" for n in range(3)})
    assert ImageFolder(root=root).table["unit"].nunique() == 36


def test_real_footage_numbered_in_a_row_is_cut_into_its_clips(real_data, tmp_path):
    for c, folder in enumerate(sorted(real_data("otb").glob("*/img"))):
        for n, path in enumerate(images_in(folder)[:80:8]):
            write_image(tmp_path / f"{c % 2}/{10 * c + n}.png", square(read_image(path), 128))
    assert ImageFolder(root=tmp_path).table["unit"].value_counts().tolist() == [10] * 7


def test_a_class_too_small_to_split_is_named(folder_of):
    root = folder_of({"plenty": 5, "rare": 1})
    shutil.copy(root / "rare/0.png", root / "rare/again.png")
    with pytest.raises(UserError, match=r"Too small to split: 'rare'\."):
        ImageFolder(root=root).splits()


@pytest.mark.parametrize("kind", ["copies", "clip"])
def test_a_class_of_one_picture_or_clip_is_refused(folder_of, picture, kind):
    root = folder_of({"varied": 4})
    turned = [np.rot90(picture("one"), n) for n in range(4)]
    for n, image in enumerate(turned if kind == "copies" else footage("one", 30)):
        write_image(root / f"same/{n}.png", image)
    with pytest.raises(UserError, match=r"'same'.*one picture, frames of one clip.*threshold=null"):
        ImageFolder(root=root).splits()


@pytest.mark.parametrize("kind", ["shapes", "stripes", "digits", "fixed camera"])
def test_look_alikes_are_no_copies(tmp_path, picture, kind):
    rng = rng_for(kind)
    for n in range(40):
        label, (x, y), size = n % 2, rng.integers(24, 40, 2).tolist(), int(rng.integers(9, 18))
        image = picture("desk", size=64) if kind == "fixed camera" else np.zeros((64, 64, 3), "u1")
        if kind == "stripes":
            image[:] = 128 + 80 * np.sin(
                np.indices(image.shape)[label] * rng.uniform(0.6, 0.8) + rng.uniform(0, 6)
            )
        elif kind == "digits":
            cv2.putText(image, "69"[label], (x - 14, y + 16), 0, 1 + size / 20, (255,) * 3, 3)
        else:
            corners = cv2.ellipse2Poly((x, y), (size, size), 0, 0, 360, (10, 90)[label])
            cv2.fillPoly(image, [corners], rng.integers(120, 255, 3).tolist())
        noisy = (image + rng.normal(0, 4, image.shape)).clip(0, 255).astype(np.uint8)
        write_image(tmp_path / ("train" if n < 30 else "test") / f"{label}/{n}.png", noisy)
    assert len(ImageFolder(root=tmp_path).table) >= 36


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
