"""`dataset.train_per_class`, `dataset.limit` and `dataset.test_root`."""

import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import aeroexp
from aeroexp.commands.compare import compare
from aeroexp.config.components import open_dataset
from aeroexp.config.compose import compose
from aeroexp.config.hydra_adapter import Catalogue
from aeroexp.errors import UserError
from aeroexp.runner.plan import Planner
from aeroexp.seeding import rng_for
from aeroexp.tasks.classification.datasets import files
from aeroexp.tasks.matching.datasets import folder
from aeroexp.tasks.subsets import in_turns

OWN_DATASET = """
import pandas as pd
from aeroexp.io.images import read_image
from aeroexp.tasks.classification.datasets.files import FileDataset
from aeroexp.tasks.classification.images import Item

class Own(FileDataset):
    def __init__(self, root):
        super().__init__(root=root, copy_threshold=None)

    def listing(self):
        paths = sorted(self.root.glob("*/*.png"))
        rows = [(f"{path.parent.name}/{path.name}", path.parent.name) for path in paths]
        return pd.DataFrame(rows, columns=["item", "label"])

    def item(self, id):
        return Item(id, None, lambda: read_image(self.root / id))
"""


def recipe(*words):
    catalogue = Catalogue()
    return compose(catalogue, catalogue.parse(words))


def opened(*words):
    return open_dataset(recipe(*words))


def parts(dataset):
    found = {p: [i.id for i in dataset.part(p).images.items] for p in ("train", "val", "test")}
    listed = dataset.splits().groupby("part")["item"].agg(list).to_dict()
    assert listed == {part: items for part, items in found.items() if items}
    return {part: set(items) for part, items in found.items()}


def write(root, **counts):
    for name, count in counts.items():
        Path(root, name).mkdir(parents=True, exist_ok=True)
        for number in range(count):
            pixels = rng_for(root, name, number).integers(0, 256, (24, 24, 3), np.uint8)
            Image.fromarray(pixels).save(Path(root, name, f"{number}.png"))


@given(st.lists(st.sets(st.sampled_from("abcd"), max_size=3), max_size=30), st.integers(1, 6))
def test_after_k_turns_every_class_has_k_items_or_all_of_its_own(labels, k):
    classes = {str(number): names for number, names in enumerate(labels)}
    drawn = [item for turn, item in in_turns(classes, 0) if turn <= k]
    assert len(set(drawn)) == len(drawn) <= 4 * k
    counts = Counter(name for item in drawn for name in classes[item])
    for name, total in Counter(name for names in labels for name in names).items():
        assert counts[name] >= min(k, total)


@pytest.mark.parametrize("kind", ["folder", "own", "generated"])
def test_smaller_training_sets_lie_inside_larger_ones_and_the_rest_stays(own, kind):
    Path("own_data.py").write_text(OWN_DATASET)
    Path("conf/dataset").mkdir()
    Path("conf/dataset/own.yaml").write_text("_target_: own_data.Own\nroot: images\n")
    Planner()
    words = {"folder": own, "own": ["dataset=own"], "generated": []}[kind]
    whole, two, five = (
        opened(*words, *k)
        for k in ([], ["dataset.train_per_class=2"], ["dataset.train_per_class=5"])
    )
    assert parts(two)["train"] < parts(five)["train"] < parts(whole)["train"]
    assert Counter(five.part("train").labels) == dict.fromkeys(whole.classes, 5)
    for part in ("val", "test"):
        assert parts(two)[part] == parts(five)[part] == parts(whole)[part] != set()


def test_the_seed_draws_the_training_images_of_a_fixed_split(own):
    words = [*own, "dataset.split_seed=0", "dataset.train_per_class=3"]
    first, second = (parts(opened(*words, f"seed={seed}")) for seed in (0, 1))
    assert first["test"] == second["test"] and first["train"] != second["train"]


def test_a_class_with_too_few_images_is_named(own):
    write("images", blue=4)
    dataset = opened(*own, "dataset.train_per_class=5")
    assert Counter(dataset.part("train").labels) == {"red": 5, "green": 5, "blue": 2}
    assert "1 class(es) have fewer: 'blue' (2)." in dataset.describe()
    with pytest.raises(UserError, match="no class has more than 11 training images"):
        opened(*own, "dataset.train_per_class=12").splits()


def test_compare_takes_a_sweep_over_k(own, cli):
    assert cli("run", "-m", *own, "dataset.train_per_class=1,4,null")[0] == 0
    report = compare()
    runs = list(report.results.by_id.values())
    assert len({run.test_set for run in runs}) == len({run.data for run in runs}) == 1
    assert len(report.tables["table1"].rows) == 3


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["dataset.limit=0"], "dataset.limit=0 will not do"),
        (["dataset.limit=true"], "dataset.limit=True will not do"),
        (["dataset.limit=1"], "one class"),
        (["dataset.limt=5"], "Did you mean 'limit'"),
        (["dataset=sea_synthetic", "dataset.train_per_class=0.5"], "0.5 will not do"),
        (["dataset=sea_synthetic", "dataset.train_per_class=2"], "is for classification"),
        (["dataset.test_root=nowhere"], "nowhere does not exist"),
        (["dataset.test_root=."], "SpacecraftSynthetic"),
    ],
)
def test_a_wrong_value_is_refused(project, words, message):
    with pytest.raises(UserError, match=message):
        opened(*words).splits()


def test_a_limit_keeps_every_class_that_it_can(project):
    dataset, whole = opened("dataset.limit=7"), parts(opened())
    for part, items in parts(dataset).items():
        assert items < whole[part]
        assert sorted(Counter(dataset.part(part).labels).values()) == [1, 1, 1, 2, 2]
    assert "limited to 7 item(s) a part (7 train, 7 val, 7 test)" in dataset.describe()
    three = opened("dataset.limit=3")
    assert sorted(three.part("test").labels) == three.classes and len(three.classes) == 3
    assert "leaves out 2 of the classes" in three.describe()


def test_a_trial_reads_only_some_of_a_large_folder(own, monkeypatch):
    monkeypatch.setattr(files, "_TRIAL_IMAGES", 10)
    dataset = opened(*own, "dataset.limit=2")
    assert len(dataset.files()) == 20
    assert [len(items) for items in parts(dataset).values()] == [2, 2, 2]
    assert "only 20 of 32 images were read" in dataset.describe()


@pytest.mark.parametrize(
    "words",
    [
        ["method=kmeans", "dataset.size=32"],
        ["dataset=pairs_synthetic", "method=ncc", "dataset.count=4"],
        ["dataset=sea_synthetic", "method=opencv_kcf", "dataset.frames=4"],
    ],
)
def test_any_task_runs_under_a_limit(project, words):
    run = aeroexp.run([*words, "dataset.limit=2"])
    assert run.predictions["item"].nunique() == 2


def test_all_of_test_root_is_the_test_and_all_of_root_trains_or_validates(own):
    write("night/train", red=2, green=1)
    write("night/test", red=1, green=1)
    shutil.copy("images/red/3.png", "night/test/red/copy.png")
    dataset = opened(*own, "dataset.test_root=night")
    found = parts(dataset)
    assert Counter(dataset.part("test").labels) == {"red": 4, "green": 2}
    assert len(found["train"] | found["val"]) == 31 and len(found["val"]) == 4
    assert "red/3.png" not in found["train"] | found["val"]
    assert "1 of 32 train images are left out" in dataset.describe()
    exact = opened(*own, "dataset.test_root=night", "dataset.given_split=exact")
    assert "leaks: 1 of 6 test" in exact.describe()


def test_a_dataset_of_ones_own_reads_its_test_images_from_test_root(own):
    write("night", red=1)
    Path("own_data.py").write_text(OWN_DATASET)
    Path("conf/dataset").mkdir()
    Path("conf/dataset/own.yaml").write_text("_target_: own_data.Own\nroot: images\n")
    Planner()
    dataset = opened("dataset=own", "dataset.test_root=night")
    assert np.array_equal(dataset.part("test").images[0], Image.open("night/red/0.png"))
    assert "no test image of 'green'" in dataset.describe()


def test_test_root_is_refused_where_it_would_mislead(own):
    write("night", red=2, blue=2)
    for words, message in [
        (["dataset.test_root=night"], "has images of 'blue'"),
        (["dataset.test_root=images"], "leaks: every training image"),
        (["dataset.test_root=night", "dataset.folds=2"], "no dataset.folds"),
    ]:
        with pytest.raises(UserError, match=message):
            opened(*own, *words).splits()


def test_test_root_counts_by_its_files_and_not_by_its_place(own):
    def identity(folder):
        return Planner().plan(recipe(*own, f"dataset.test_root={folder}")).identity

    write("night", red=2, green=2)
    shutil.copytree("night", "far/away")
    before = identity("night")
    assert before.fingerprint == identity("far/away").fingerprint
    shutil.copy("night/red/0.png", "night/red/1.png")
    assert identity("night").changes_since(before) == ["data: test_root/red/1.png"]
    run = aeroexp.run([*own, "dataset.test_root=far/away", "dataset.train_per_class=2"])
    assert set(run.predictions["item"]) < before.data.keys() and len(run.predictions) == 4


def test_two_tables_in_one_folder_can_be_root_and_test_root(own):
    for name, numbers in {"a": range(10), "b": range(10, 16)}.items():
        rows = [f"{label}/{n}.png,{label}," for label in ("red", "green") for n in numbers]
        Path(f"images/{name}.csv").write_text("\n".join(["path,label,group", *rows]))
    forth, back = (
        ["dataset=image_csv", f"dataset.root=images/{a}.csv", f"dataset.test_root=images/{b}.csv"]
        for a, b in ("ab", "ba")
    )
    assert [len(parts(opened(*words))["test"]) for words in (forth, back)] == [12, 20]
    assert len({Planner().plan(recipe(*w)).identity.fingerprint for w in (forth, back)}) == 2


def test_images_of_several_classes(project):
    def write_voc(root, classes):
        write(root, JPEGImages=12)
        for path in Path(root, "JPEGImages").iterdir():
            path.rename(path.with_suffix(".jpg"))
        Path(root, "ImageSets/Main").mkdir(parents=True)
        for name, step in classes.items():
            for split, numbers in {"train": range(9), "val": range(9, 12)}.items():
                lines = [f"{n} {-1 if n % step else 1}" for n in numbers]
                Path(root, f"ImageSets/Main/{name}_{split}.txt").write_text("\n".join(lines))

    write_voc("day", {"bus": 2, "cat": 3})
    write_voc("night", {"cat": 4})
    words = ["dataset=voc2007", "dataset.root=day"]
    few = opened(*words, "dataset.train_per_class=2")
    assert ((few.part("train").labels == 1).sum(axis=0) >= 2).all() and len(
        parts(few)["train"]
    ) <= 4
    shifted = opened(*words, "dataset.test_root=night")
    assert shifted.part("test").labels.tolist() == [[-1, int(n % 4 == 0)] for n in range(12)]
    with pytest.raises(UserError, match="has images of 'bus'"):
        opened("dataset=voc2007", "dataset.root=night", "dataset.test_root=day").splits()


def write_pairs(root, count):
    write(root, infrared=count, visible=count)
    return ["dataset=pair_folder", f"dataset.root={root}", "dataset.patch_size=16"]


def test_matching_is_tested_on_the_pairs_of_test_root(project):
    words = [*write_pairs("day", 3), "dataset.test_root=night", "dataset.patches=1"]
    write_pairs("night", 2)
    dataset = opened(*words)
    assert dataset.items("test") == ["test_root/0#0", "test_root/1#0"]
    assert sorted(dataset.items("val", trained=False)) == ["0#0", "1#0", "2#0"]
    [query] = dataset.queries(["test_root/1#0"])
    assert np.array_equal(query.infrared, Image.open("night/infrared/1.png"))
    assert "test_root/visible/1.png" in Planner().plan(recipe(*words, "method=ncc")).identity.data
    with pytest.raises(UserError, match="protocol=unseen"):
        opened(*words, "dataset.protocol=known")


def test_a_trial_reads_only_some_of_many_pairs(project, monkeypatch):
    monkeypatch.setattr(folder, "_TRIAL_SCENES", 6)
    dataset = opened(*write_pairs("day", 9), "dataset.limit=4")
    assert len(dataset.files()) == 12
    assert dataset.splits()["part"].value_counts().tolist() == [4, 4, 4]
