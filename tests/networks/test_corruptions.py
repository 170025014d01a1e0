import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from aeroexp.errors import UserError
from aeroexp.tasks.classification.augmentation import Corruptions
from aeroexp.tasks.classification.conditions import for_testing
from aeroexp.tasks.classification.datasets.aircraft_synthetic import AircraftSynthetic
from aeroexp.tasks.classification.images import Images, Item
from aeroexp.vision import corruptions
from aeroexp.vision.resizing import square

GREY = np.full((176, 176, 3), 128, np.uint8)
TEXTURE = np.random.default_rng(0).integers(1, 255, (176, 176, 3), np.uint8)
STILL = {"rotations": (0,), "flips": False, "zoom": 0, "shift": 0, "colour": 0}


def item(image, name="a"):
    return Item(name, f"key of {name}", image.copy)


def under(condition, image=GREY, name="a", **settings):
    return Corruptions(**settings).test(item(image, name), condition).load()


@given(st.integers(1, 175), st.text(max_size=5))
def test_an_occlusion_is_one_whole_black_square(side, name):
    black = (under(f"occlusion_{side}", name=name) == 0).all(axis=2)
    assert black.sum() == side**2
    assert black.any(axis=0).sum() == black.any(axis=1).sum() == side


def test_occlusions_fall_anywhere():
    covered = [(under("occlusion_96", name=str(i)) == 0).all(axis=2) for i in range(60)]
    corners = np.array([np.argwhere(mask)[0] for mask in covered])
    assert (corners.min(axis=0) < 10).all() and (corners.max(axis=0) > 70).all()


@pytest.mark.parametrize("length", [15, 25, 35])
@pytest.mark.parametrize("name", "abcd")
def test_blur_spreads_a_dot_along_a_line_of_that_length(length, name):
    dot = np.zeros_like(GREY)
    dot[86:89, 86:89] = 255
    smear = under(f"blur_{length}", dot, name)[..., 0].astype(float)
    moments = np.cov(np.indices(smear.shape).reshape(2, -1), aweights=smear.ravel(), ddof=0)
    across, along = np.linalg.eigvalsh(moments) - 2 / 3  # less the dot's own variance
    assert np.sqrt(12 * along) == pytest.approx(length, abs=1)
    assert across < 0.15
    assert smear.sum() == pytest.approx(9 * 255, rel=0.03)


@pytest.mark.parametrize(("condition", "variance"), [("gaussian_08", 0.08), ("gaussian_15", 0.15)])
def test_gaussian_noise_has_the_named_variance(condition, variance):
    noise = (under(condition) - 128.0) / 255
    # Quartiles are untouched by clipping.
    assert stats.iqr(noise, scale="normal") ** 2 == pytest.approx(variance, rel=0.04)
    assert abs(noise.mean()) < 0.01
    assert abs(np.corrcoef(noise[:, 1:].ravel(), noise[:, :-1].ravel())[0, 1]) < 0.02


@pytest.mark.parametrize("hundredths", [15, 25])
def test_salt_and_pepper_hits_the_named_share_of_pixels(hundredths):
    image = under(f"salt_pepper_{hundredths}")
    for level in (0, 255):
        assert (image == level).all(axis=2).mean() == pytest.approx(hundredths / 200, abs=0.006)
    assert set(np.unique(image)) == {0, 128, 255}


def test_a_quarter_turn_matches_numpy():
    assert np.array_equal(
        corruptions.warp(TEXTURE, corruptions.turn(len(TEXTURE), 90)), np.rot90(TEXTURE)
    )


def test_a_test_image_depends_only_on_seed_image_and_condition():
    used = Corruptions(conditions=("gaussian_08",), occlusion=(5,), zoom=0)
    used.test(item(TEXTURE), "clean").load()[:] = 0
    used.train(item(TEXTURE), 0).load()
    expected = under("gaussian_08", TEXTURE)
    assert np.array_equal(used.test(item(TEXTURE), "gaussian_08").load(), expected)
    assert not np.array_equal(under("gaussian_08", TEXTURE, seed=1), expected)
    assert not np.array_equal(under("gaussian_08", TEXTURE, "b"), expected)


def test_keys_differ_whenever_pixels_can():
    settings = [{}, {"seed": 1}, {"size": 128}, {"zoom": 0.1}, {"blur": (5,)}, {"flips": False}]
    images = Images([item(GREY)] * 2)
    made = [for_testing(Corruptions(**each), images, ["clean", "blur_15"]) for each in settings]
    assert len({each.key for shown in made for each in shown.items}) == 12
    assert for_testing(Corruptions(), Images.of([GREY]), ["clean"]).items[0].key is None


def test_an_image_meets_each_training_corruption_once_in_twelve_epochs():
    augmentation = Corruptions(**STILL)
    drawn = [augmentation.train(item(TEXTURE), epoch).load() for epoch in range(24)]
    squares = [(image == 0).all(axis=2).sum() for image in drawn[:12] if image.max() < 255]
    assert sorted(filter(None, squares)) == [24**2, 48**2, 72**2, 96**2]
    assert sum(np.array_equal(image, TEXTURE) for image in drawn) == 2
    assert len({image.tobytes() for image in drawn}) == 23


@given(st.integers(1, 400), st.integers(1, 400))
def test_any_shape_is_brought_to_size(height, width):
    assert np.array_equal(square(np.full((height, width, 3), 128, np.uint8), 176), GREY)


@pytest.mark.parametrize("name", ["fog_3", "blur_0", "gaussian_8", "occlusion_176"])
def test_a_bad_condition_is_refused_at_once(name):
    with pytest.raises(UserError, match=r"not a condition|hides the whole"):
        Corruptions(conditions=(name,))


def test_synthetic_aircraft_are_ten_kinds_that_repeat_and_never_copy():
    first, again = (AircraftSynthetic(2, 1, 1, size=176).part("train") for _ in range(2))
    assert len(set(first.labels)) == 10
    assert all(map(np.array_equal, first.images, again.images))
    assert len({image.tobytes() for image in first.images}) == 20
