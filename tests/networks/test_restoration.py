import cv2
import numpy as np
import pytest

from aeroexp.tasks.classification.images import Images, Item
from aeroexp.tasks.classification.networks.pretrained.deblurring import motion_of
from aeroexp.tasks.classification.networks.pretrained.restoration import noise_of, restore, restored
from aeroexp.vision import corruptions


@pytest.fixture(scope="module")
def scene():
    """Overlapping discs, whose spectrum is much like a photograph's."""
    rng, image = np.random.default_rng(0), np.full((160, 200, 3), 128, np.uint8)
    for radius in np.geomspace(40, 2, 120).astype(int).tolist():
        colour = rng.integers(50, 200) + rng.integers(-10, 10, 3)
        cv2.circle(
            image, rng.integers(0, 200, 2).tolist(), radius, colour.tolist(), -1, cv2.LINE_AA
        )
    return image


@pytest.mark.parametrize(
    ("corrupt", "strength", "decibels"),
    [
        (corruptions.salt_and_pepper, 0.25, 18),
        (corruptions.gaussian_noise, 0.15, 10),
        (corruptions.motion_blur, 15, 3),
        (corruptions.motion_blur, 35, 3),
    ],
)
def test_damage_is_undone_without_being_named(scene, corrupt, strength, decibels):
    damaged = corrupt(scene, strength, np.random.default_rng(0))
    assert cv2.PSNR(restore(damaged), scene) > cv2.PSNR(damaged, scene) + decibels


@pytest.mark.parametrize("path", [(0, 20), (18, 24), (-10, 10)])
def test_the_path_of_a_blur_is_found(scene, path):
    kernel, end = np.zeros((41, 41), np.uint8), np.array(path[::-1]) // 2
    cv2.line(kernel, (20 - end).tolist(), (20 + end).tolist(), 255, 1, cv2.LINE_AA)
    found = motion_of(cv2.filter2D(scene, -1, kernel / kernel.sum()))
    assert min(np.hypot(*(found - path)), np.hypot(*(found + path))) < 3


def test_the_noise_is_measured():
    grey = np.random.default_rng(0).normal(128, 20, (99, 99, 1)).astype(np.uint8)
    assert noise_of(grey.repeat(3, 2)) == pytest.approx(20, rel=0.06)


def test_sharp_covered_blank_and_tiny_images_are_left_alone(scene):
    covered = [corruptions.occlude(scene, side, np.random.default_rng(0)) for side in (24, 48)]
    for image in (scene, *covered, 0 * scene, scene[:16, :16], scene[:1]):
        assert np.array_equal(restore(image), image)


def test_a_draw_is_restored_after_its_augmentation_and_has_a_key_of_its_own(scene):
    def speckled(item, epoch):
        noisy = corruptions.salt_and_pepper(item.load(), 0.2, np.random.default_rng(epoch))
        return Item(item.id, f"speckled {epoch}", noisy.copy)

    images = Images([Item("scene", "scene", scene.copy)], speckled)
    assert np.array_equal(restored(images).epoch(1)[0], restore(images.epoch(1)[0]))
    each = images, images.epoch(1), restored(images), restored(images).epoch(1)
    assert len({one.items[0].key for one in each}) == 4
