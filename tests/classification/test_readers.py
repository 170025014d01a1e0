import numpy as np
import pytest
from PIL import Image

from aeroexp.errors import UserError
from aeroexp.io.images import write_image
from aeroexp.tasks.classification.datasets.caltech101 import Caltech101
from aeroexp.tasks.classification.datasets.image_csv import ImageCsv
from aeroexp.tasks.classification.datasets.image_folder import ImageFolder
from aeroexp.tasks.classification.datasets.spacecraft_synthetic import SpacecraftSynthetic
from aeroexp.tasks.classification.datasets.voc2007 import Voc2007


def test_every_format_and_mode_gives_the_same_picture(folder_of, picture):
    root, grey = folder_of({"other": 2}), picture("formats")[:64, :, 0]
    image, folder = Image.fromarray(grey), root / "歼-20, side view"
    folder.mkdir()
    exif = Image.Exif()
    exif[0x0112] = 6
    image.rotate(90, expand=True).save(folder / "exif.jpg", exif=exif, quality=98)
    Image.fromarray(grey.astype(np.uint16) * 257).save(folder / "deep.png")
    modes = {
        "a b.JPG": "RGB",
        "图.png": "L",
        "alpha.png": "RGBA",
        "palette.png": "P",
        "c.tif": "CMYK",
    }
    for name, mode in {
        **modes,
        "cmyk.jpeg": "CMYK",
        "frame10.bmp": "RGB",
        "frame2.webp": "RGB",
    }.items():
        image.convert(mode).save(folder / name, **({} if ".tif" in name else {"quality": 98}))
    for clutter in (".DS_Store", "Thumbs.db", "._a b.JPG", "notes.txt"):
        (folder / clutter).write_text("clutter")
    (root / "__MACOSX").mkdir()

    dataset = ImageFolder(root=root, copy_threshold=None)
    items = dataset.table.query("label != 'other'")["item"].tolist()
    assert (dataset.problems(), dataset.classes, len(items)) == ([], ["other", folder.name], 10)
    assert items.index(f"{folder.name}/frame2.webp") < items.index(f"{folder.name}/frame10.bmp")
    for item in items:
        found = dataset.item(item).load()
        assert (found.shape, found.dtype) == ((64, 96, 3), np.uint8)
        assert np.abs(found - grey[..., None].astype(int)).mean() < 2, item


def test_all_bad_files_are_listed_each_time_until_they_are_mended(folder_of):
    root = folder_of({"a": 3, "b": 3})
    (root / "a/1.png").write_bytes((root / "a/1.png").read_bytes()[:300])
    (root / "b/2.png").write_bytes(b"")
    (root / "b/phone.heic").write_bytes(b"not readable here")
    for _ in range(2):
        problems = ImageFolder(root=root).problems()
        names = ("1.png", "2.png", "phone.heic")
        assert all(name in message for name, message in zip(names, problems, strict=True))
    (root / "b/phone.heic").unlink()
    assert ImageFolder(root=folder_of({"a": 3, "b": 3})).problems() == []


def test_layouts(folder_of, tmp_path):
    wrapped = folder_of({"zip/set/car": 2, "zip/set/train": 2}, tmp_path / "wrapped")
    assert ImageFolder(root=wrapped).classes == ["car", "train"]

    two = ImageFolder(
        root=folder_of({f"{p}/{c}": 2 for p in ("train", "val") for c in "ab"}, tmp_path / "two")
    )
    assert set(two.table["part"]) == {"train", "test"}
    assert "val part is the test" in two.describe()

    names = [
        "101_ObjectCategories/ant",
        "101_ObjectCategories/bass",
        "101_ObjectCategories/BG",
        "Annotations/x",
    ]
    archive = folder_of({f"caltech-101/{name}": 2 for name in names}, tmp_path / "caltech")
    assert Caltech101(root=archive, exclude=("BG",)).classes == ["ant", "bass"]

    with pytest.raises(UserError, match="no class folders"):
        ImageFolder(root=wrapped / "zip/set/car").splits()


@pytest.mark.parametrize(
    ("layout", "unlabelled"),
    [
        ({"Train/{}": "train", "test/{}": "test"}, "Train"),
        ({"d/training_set/{}": "train", "d/TestSet/{}": "test"}, "d"),
        ({"seg_train/seg_train/{}": "train", "seg_test/seg_test/{}": "test"}, "seg_pred/seg_pred"),
        ({"TRAIN-data/{}": "train", "eval/{}": "val", "test_images/{}": "test"}, "samples"),
        ({"trainset/{}": "train", "valid/{}": "val", "eval/{}": "test"}, "test/unknown"),
        ({"train2017/images/{}": "train", "val2017/images/{}": "test"}, "test"),
        ({"{}/train": "train", "{}/test": "test"}, "."),
    ],
)
def test_the_usual_spellings_of_a_split_are_read(folder_of, layout, unlabelled):
    truth = {path.format(c): (c, part) for path, part in layout.items() for c in ("cat", "dog")}
    table = ImageFolder(root=folder_of(dict.fromkeys([*truth, unlabelled], 1))).table
    assert {
        i.removesuffix("/0.png"): (c, p) for i, c, p in table[["item", "label", "part"]].to_numpy()
    } == truth


@pytest.mark.parametrize(
    "folders",
    [
        "car ship train",
        "freight_train test_tube tram",
        "car/batch1 car/batch2 train/batch1 train/batch2",
        "car ship train/diesel train/steam",
    ],
)
def test_a_class_may_be_called_train(folder_of, folders):
    dataset = ImageFolder(root=folder_of(dict.fromkeys(folders.split(), 2)))
    assert dataset.classes == sorted({folder.split("/")[0] for folder in folders.split()})


@pytest.mark.parametrize(
    ("folders", "message"),
    [
        ("train test", "look like a split"),
        ("train/a train/b other/a other/b", "may be classes, or the parts"),
        ("learn/a learn/b test/a test/b", "may be classes, or the parts"),
        ("train/a train/b train_aug/a train_aug/b test/a", "could each be its train part"),
        ("set/train/a set/test/a extra", "holds a split"),
        ("one/train/a one/test/a two/train/a two/test/a", "holds a split"),
    ],
)
def test_folders_that_can_be_read_two_ways_are_refused(folder_of, folders, message):
    with pytest.raises(UserError, match=message):
        ImageFolder(root=folder_of(dict.fromkeys(folders.split(), 2))).splits()


def test_a_training_folder_beside_an_unlabelled_test_is_split(folder_of):
    table = ImageFolder(root=folder_of({"train/a": 10, "train/b": 10, "test": 3})).table
    assert table["part"].value_counts().to_dict() == {"train": 14, "test": 4, "val": 2}


@pytest.mark.parametrize(("name", "start"), [("t.xlsx", b"PK\3\4"), ("t.xls", b"\xd0\xcf\x11\xe0")])
def test_a_workbook_is_named_as_one(tmp_path, name, start):
    (tmp_path / name).write_bytes(start + b"\xff")
    for root in (tmp_path, tmp_path / name):
        with pytest.raises(UserError, match=f"{name} is a spreadsheet workbook.*CSV UTF-8"):
            ImageCsv(root=root).splits()


ROWS = [
    (f"img/{n}.png", ["F/A-18", "NA", "007"][n % 3], "train" if n < 6 else "test") for n in range(9)
]


def table_text(delimiter=",", header=("path", "label", "split"), rows=ROWS, end="\n"):
    return "".join(delimiter.join(row) + end for row in [header, *rows])


@pytest.mark.parametrize(
    "text",
    [
        table_text(),
        "\ufeff" + table_text(end="\r\n"),
        table_text(";"),
        table_text("\t"),
        table_text(", ", header=("Path ", "LABEL", "Split")),
        "My aircraft,,\n,,\n" + table_text(end=",,\n") + ",,,,\n\n",
        table_text(rows=[(f'".\\{p}"'.replace("/", "\\"), c, s.title()) for p, c, s in ROWS[::-1]]),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(folder_of, text):
    root = folder_of({"img": 9})
    (root / "labels.csv").write_text(text, "utf-8", newline="")
    for place in (root, root / "labels.csv"):
        dataset = ImageCsv(root=place)
        assert list(dataset.table[["item", "label", "part"]].itertuples(index=False)) == ROWS
        assert root / "labels.csv" in dataset.files()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (table_text(header=("file", "label")), "no header with the columns 'path' and 'label'"),
        (table_text() + "img/0.png,NA,test", "Line 11 .* repeats"),
        (table_text() + "img/9.png,,test", "Line 11 .* has no label"),
        (table_text() + "img/9.png,NA,holdout", "holdout.* train, val or test"),
        (table_text() + "img/9.png,a,b,test", "more cells than the header"),
        (table_text() + "img/9.png,new,test", "no training image of 'new'"),
        (table_text() + "img/9.png,na,train", "differs from another only in case"),
        (table_text() + "img/9.png,007.0,train", "or a final .0"),
        (table_text() + "img/9.png,#N/A,train", "Line 11 .* spreadsheet's error"),
        ('path,label,note\nimg/0.png,a,"big\nimg/1.png,b,\n', "quote that is not closed"),
        ("path,label,group\nimg/0.png,a,NaN", "missing value as its group"),
        (table_text() + "img/9.png,caf\xe9,test", "dataset.encoding"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(folder_of, content, message):
    root = folder_of({"img": 10})
    (root / "labels.csv").write_text(content, "latin-1")
    with pytest.raises(UserError, match=message):
        ImageCsv(root=root).splits()


def test_table_groups_are_kept_and_missing_files_listed(folder_of):
    root = folder_of({"img": 12})
    rows = [(f"img/{n}.png", "ab"[n % 2], f"field {n // 4}" if n < 8 else "") for n in range(12)]
    rows[1] = (*rows[1][:2], "Field\xa0０")
    (root / "t.csv").write_text(table_text(header=("path", "label", "group"), rows=rows), "utf-8")
    assert sorted(ImageCsv(root=root).table["unit"].value_counts()) == [1, 1, 1, 1, 4, 4]
    (root / "img/3.png").unlink()
    (root / "img/5.png").unlink()
    assert len(ImageCsv(root=root).problems()) == 2


def test_voc_marks_and_splits(tmp_path, picture):
    voc = tmp_path / "VOCdevkit/VOC2007"
    lists = voc / "ImageSets/Main"
    lists.mkdir(parents=True)
    for n in range(3):
        write_image(voc / f"JPEGImages/00{n}.jpg", picture(n))
    marks = {
        "cat": ["000  1\n", "001  0\n", "002 -1\n"],
        "dog": ["000 -1\n", "001  1\n", "002  1\n"],
    }
    for name, lines in marks.items():
        for split, text in {
            "train": lines[0],
            "val": lines[1],
            "trainval": lines[0] + lines[1],
        }.items():
            (lists / f"{name}_{split}.txt").write_text(text)
    assert Voc2007(root=tmp_path).part("test").labels.tolist() == [[-1, 1]]
    for name, lines in marks.items():
        (lists / f"{name}_test.txt").write_text(lines[2])
    whole = Voc2007(root=tmp_path)
    assert whole.part("train").labels.tolist() == [[1, 0], [-1, 1]]
    assert whole.part("test").labels.tolist() == [[0, 1]]
    assert lists / "dog_test.txt" in whole.files()
    assert "11-point" in whole.describe()
    write_image(voc / "JPEGImages/002.jpg", picture(0))
    assert "kept, and leaks: 1 of 1 test" in Voc2007(root=tmp_path).describe()


def test_a_generated_image_and_its_key_depend_on_id_and_settings_alone():
    def first(**settings):
        item = SpacecraftSynthetic(**settings).part("test").images.items[0]
        return item.key, item.load().tobytes()

    assert first() == first(train_per_class=3)
    for other in (first(seed=1), first(size=64)):
        assert other[0] != first()[0] and other[1] != first()[1]
