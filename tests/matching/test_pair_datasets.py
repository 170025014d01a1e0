import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from aeroexp.config.components import open_dataset
from aeroexp.config.compose import compose
from aeroexp.config.hydra_adapter import Catalogue
from aeroexp.errors import UserError
from aeroexp.io.images import read_image, write_image
from aeroexp.io.video import write_video
from aeroexp.tasks.matching.augmentation import PatchRotation
from aeroexp.tasks.matching.datasets.folder import PairFolder
from aeroexp.tasks.matching.datasets.pairs import landmarks
from aeroexp.tasks.matching.datasets.synthetic import SyntheticPairs
from aeroexp.tasks.matching.queries import Query
from aeroexp.vision.greyscale import grey


def everything(dataset):
    return list(dataset.queries(dataset.splits()["item"]))


def write_clip(root, name, frames, infrared_frames=None):
    pairs = list(SyntheticPairs(size=(200, 160)).scenes()[0].frames(range(frames)))
    write_video(root / "visible" / name, [visible for visible, _ in pairs])
    write_video(root / "infrared" / name, [infrared for _, infrared in pairs][:infrared_frames])


def test_unseen_scenes_are_split_whole_and_alike_for_every_seed():
    first, second = (SyntheticPairs(seed=seed).splits() for seed in (0, 1))
    assert first.equals(second) and (first.groupby("unit")["part"].nunique() == 1).all()
    assert first.groupby("part")["unit"].nunique().to_dict() == {"test": 6, "train": 4, "val": 2}


def test_only_an_untrained_method_is_validated_on_the_whole_tuning_half():
    dataset = SyntheticPairs()
    train, val = set(dataset.items("train")), set(dataset.items("val"))
    assert not train & val and set(dataset.items("val", trained=False)) == train | val


def test_a_known_scene_is_tested_on_its_last_frames_at_fixed_places():
    dataset = SyntheticPairs(protocol="known", count=2, frames=400, patches=(3, 1))
    assert dataset.items("test")[0] == "scene00/375#0" and len(dataset.items("test")) == 25 * 4
    early, late = dataset.queries(["scene00/3#2", "scene00/399#2"])
    assert (early.x, early.y) == (late.x, late.y)


def test_random_places_cover_the_whole_image_and_follow_the_seed():
    dataset = SyntheticPairs(count=1, frames=1, size=(132, 130), patches=200)
    places = [(query.x, query.y) for query in everything(dataset)]
    assert set(places) == {(x, y) for x in range(5) for y in range(3)}
    assert places != [(query.x, query.y) for query in everything(replace(dataset, seed=1))]


def test_landmarks_are_the_windows_of_most_contrast_and_do_not_overlap():
    image = np.zeros((200, 300), np.uint8)
    image[40:72:2, 50:82], image[120:152:2, 200:232] = 100, 255
    (x0, y0), (x1, y1) = landmarks(image, 32, 2)
    assert (x0, x1) == (200, 50) and abs(y0 - 120) <= 1 and abs(y1 - 40) <= 1


def test_the_generated_modalities_agree_in_some_places_and_are_reversed_in_others(pair):
    blocks = [
        grey(i)[:, :300].reshape(11, 20, 15, 20).swapaxes(1, 2).reshape(-1, 400) for i in pair
    ]
    likeness = np.array([np.corrcoef(a, b)[0, 1] for a, b in zip(*blocks, strict=True)])
    assert (
        min((likeness > 0.5).mean(), (likeness < -0.5).mean(), (abs(likeness) < 0.2).mean()) > 0.05
    )


def test_an_upright_patch_is_an_exact_crop_and_a_quarter_turn_is_clockwise(pair):
    query = Query("a", "a", *pair, x=60, y=31, size=128)
    crop = pair[1][31:159, 60:188]
    np.testing.assert_array_equal(query.turned(0).patch(), crop)
    np.testing.assert_array_equal(query.turned(90).patch(), np.rot90(crop, -1))


@given(st.integers(0, 56), st.integers(0, 36), st.floats(-180, 180))
def test_a_turned_patch_has_no_corner_outside_the_image(x, y, angle):
    image = np.zeros((100, 120, 3), np.uint8)
    turned = Query("a", "a", image, image, x, y, 64).turned(angle)
    corners = 32 * np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j]) * np.exp(1j * np.radians(angle))
    corners += complex(turned.x + 32, turned.y + 32)
    assert (abs(corners.real - 60) <= 60 + 1e-6).all() and (
        abs(corners.imag - 50) <= 50 + 1e-6
    ).all()


def test_patches_are_turned_both_ways():
    queries = everything(SyntheticPairs(count=1, frames=1, patches=20))
    assert {PatchRotation().test(query, "rotation_7.5").angle for query in queries} == {-7.5, 7.5}
    with pytest.raises(UserError, match="no condition 'turn_5'"):
        PatchRotation(conditions=("turn_5",))


def test_files_as_people_have_them_give_the_same_patches(folder):
    clean = everything(PairFolder(root=folder))
    Image.open(folder / "visible" / "a.png").save(folder / "visible" / "a.BMP")
    (folder / "visible" / "a.png").unlink()
    Image.open(folder / "infrared" / "b.png").convert("L").save(folder / "infrared" / "b.png")
    Image.open(folder / "visible" / "c.png").convert("RGBA").save(folder / "visible" / "c.png")
    for clutter in (".DS_Store", "Thumbs.db", "._a.png", "notes.txt"):
        (folder / "infrared" / clutter).write_text("clutter")
    dataset = PairFolder(root=folder.parent)  # one folder too high, as after unpacking
    assert dataset.problems() == [] and len(dataset.files()) == 8
    for ours, theirs in zip(everything(dataset), clean, strict=True):
        assert ours.item == theirs.item
        np.testing.assert_array_equal(ours.patch(), theirs.patch())
        np.testing.assert_array_equal(ours.visible, theirs.visible)


def test_16_bit_infrared_is_scaled_and_not_clipped(folder):
    levels = np.linspace(0, 255, 160 * 200).reshape(160, 200).astype(np.uint16)
    Image.fromarray(29000 + 3 * levels).save(folder / "infrared" / "a.png")
    (query,) = PairFolder(root=folder).queries(["a#0"])
    np.testing.assert_array_equal(query.infrared[..., 0], levels)


def test_every_bad_file_is_named(folder):
    write_image(folder / "infrared" / "a.png", read_image(folder / "infrared" / "a.png")[:150])
    (folder / "visible" / "b.png").unlink()
    (folder / "visible" / "c.png").write_text("not an image")
    shutil.copy(folder / "visible" / "d.png", folder / "visible" / "d.jpg")
    for side in ("visible", "infrared"):
        write_image(folder / side / "e.png", np.zeros((100, 300, 3), np.uint8))
    write_clip(folder, "f.mp4", 4, infrared_frames=3)
    problems = PairFolder(root=folder).problems()
    expected = [
        "a.png is 200 x 150 pixels, but",
        "b.png has no partner",
        "c.png: it is damaged",
        "d.png have the same name",
        "e.png is 300 x 100 pixels, too small for a patch of 128",
        "f.mp4 has 3 frames, but",
    ]
    assert [sum(text in problem for problem in problems) for text in expected] == [1] * 6
    with pytest.raises(UserError, match="no partner"):
        PairFolder(root=folder).splits()


def test_a_wrong_layout_is_explained(tmp_path):
    with pytest.raises(UserError, match="needs the folders infrared/ and visible/"):
        PairFolder(root=tmp_path).files()
    (tmp_path / "infrared").mkdir()
    (tmp_path / "visible").mkdir()
    assert "has no images or videos" in PairFolder(root=tmp_path).problems()[0]


def test_a_video_is_one_unit_and_its_frames_stay_in_step(tmp_path):
    frames = [np.full((160, 200, 3), 20 * i, np.uint8) for i in range(10)]
    for side in ("visible", "infrared"):
        write_video(tmp_path / side / "clip.mp4", frames)
    queries = everything(PairFolder(root=tmp_path, patches=1, frames_per_video=4))
    assert [(query.item, query.unit) for query in queries] == [
        (f"clip/{i}#0", "clip") for i in (0, 3, 6, 9)
    ]
    levels = [(query.visible.mean() / 20, query.infrared.mean() / 20) for query in queries]
    assert np.rint(levels).tolist() == [[i, i] for i in (0, 3, 6, 9)]


@pytest.mark.parametrize("subfolder", ["clip", ""])
def test_frames_saved_as_images_are_taken_in_natural_order(subfolder, tmp_path):
    for number in (1, 2, 10):
        for side in ("visible", "infrared"):
            image = np.full((130, 130, 3), number, np.uint8)
            write_image(tmp_path / side / subfolder / f"frame{number}.png", image)
    dataset = PairFolder(root=tmp_path, protocol="known", patches=1)
    assert [query.visible[0, 0, 0] for query in dataset.queries(dataset.items("test"))] == [10]


def test_copies_and_loose_frames_of_a_video_are_one_unit(folder):
    alone = PairFolder(root=folder).splits()
    assert alone.equals(PairFolder(root=folder, copy_threshold=None).splits())
    (pair,) = SyntheticPairs(size=(500, 160), split_seed=1).scenes()[0].frames([0])
    for side, wide in zip(("visible", "infrared"), pair, strict=True):
        write_image(folder / side / "z.jpg", read_image(folder / side / "a.png")[:, ::-1])
        for n in range(6):
            write_image(folder / side / f"{n:04}.png", wide[:, 50 * n : 50 * n + 200])
    dataset = PairFolder(root=folder, patches=1)
    splits = dataset.splits()
    assert splits["unit"].value_counts().to_dict() == {"0000": 6, "a": 2, "b": 1, "c": 1, "d": 1}
    assert splits.groupby("unit")["part"].nunique().max() == 1
    assert [query.unit for query in everything(dataset)] == splits["unit"].tolist()


def test_the_development_half_of_roadscene_has_no_copies(real_data):
    root = f"dataset.root={real_data('roadscene')}"
    catalogue = Catalogue()
    overrides = catalogue.parse(["dataset=roadscene", root, "dataset.test_on=development"])
    assert open_dataset(compose(catalogue, overrides)).splits()["unit"].nunique() == 111


def test_still_pairs_are_no_known_scene(folder):
    for side in ("visible", "infrared"):
        write_image(folder / side / "e.png", np.zeros((140, 140, 3), np.uint8))
    assert "protocol=unseen" in PairFolder(root=folder, protocol="known").problems()[0]
    with pytest.raises(UserError, match="protocol=unseen"):
        SyntheticPairs(frames=1, protocol="known").splits()
