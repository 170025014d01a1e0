"""The correlation-filter core against slow, direct forms of the same mathematics."""

import itertools
import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aeroexp.tasks.tracking.geometry import overlap
from aeroexp.tasks.tracking.methods.edges import default_forest
from aeroexp.tasks.tracking.methods.kcfdp.proposals import edge_boxes
from aeroexp.vision.camera_motion import CameraMotion
from aeroexp.vision.correlation_filters.background_aware import BackgroundAwareFilter
from aeroexp.vision.correlation_filters.colour import PROTOTYPES, ColourModel, colour_names
from aeroexp.vision.correlation_filters.correlation import KernelFilter, LinearFilter, find_peak
from aeroexp.vision.correlation_filters.fhog import fhog, fhog_stack
from aeroexp.vision.correlation_filters.fourier import cyclic_offsets, fourier, hann
from aeroexp.vision.correlation_filters.scale_filter import ScaleFilter
from aeroexp.vision.patches import sample_patch


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape).astype(np.float32)


def picture(height=240, width=320):
    layers = sum(s * cv2.GaussianBlur(noise(height, width), (0, 0), s) for s in (2, 5, 12))
    return cv2.normalize(layers, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


def gaussian_label(rows, columns, sigma):
    squares = cyclic_offsets(rows)[:, None] ** 2 + cyclic_offsets(columns) ** 2
    return np.exp(-0.5 * squares / sigma**2)


def shifts(maps):
    """Every cyclic shift of (channels, rows, columns), one a row."""
    offsets = itertools.product(*map(range, maps.shape[1:]))
    return np.array([np.roll(maps, (-r, -c), (1, 2)).ravel() for r, c in offsets], float)


@given(st.integers(1, 23), st.integers(1, 23))
def test_fourier_is_numpys(rows, columns):
    maps = noise(2, rows, columns)
    window = np.outer(hann(rows), hann(columns))
    plain = fourier(rows, columns)
    np.testing.assert_allclose(
        fourier(rows, columns, True).forward(maps), np.fft.rfft2(maps * window), atol=1e-4
    )
    moved = plain.inverse(plain.shifted(plain.forward(maps), 2, -1))
    np.testing.assert_allclose(moved, np.roll(maps, (-1, 2), (1, 2)), atol=1e-4)


def slow_fhog(image, cell):
    rows, columns = image.shape[0] // cell, image.shape[1] // cell
    dy, dx = np.gradient(image.astype(float))
    # The nudge sends a vertical gradient, which lies between two bins, to the lower one.
    bins = np.round(np.arctan2(dy, dx) * 9 / np.pi - 1e-9).astype(int) % 18
    planes = (bins == np.arange(18)[:, None, None]) * np.hypot(dx, dy)
    down, across = (
        np.clip(1 - abs((np.arange(n * cell) + 0.5) / cell - 0.5 - np.arange(n)[:, None]), 0, 1)
        for n in (rows, columns)
    )
    signed = down @ planes[:, : rows * cell, : columns * cell] @ across.T
    both = np.concatenate([signed, signed[:9] + signed[9:]])
    energy = np.pad((both[18:] ** 2).sum(axis=0), 1, "edge")
    blocks = np.sqrt(energy[1:, 1:] + energy[1:, :-1] + energy[:-1, 1:] + energy[:-1, :-1] + 1e-4)
    corners = itertools.product((0, 1), repeat=2)
    clipped = np.minimum([both / blocks[r : r + rows, c : c + columns] for r, c in corners], 0.2)
    return np.concatenate([clipped.sum(axis=0) / 2, clipped[:, :18].sum(axis=1) / math.sqrt(18)])


@given(st.integers(4, 30), st.integers(4, 30), st.sampled_from([1, 2, 4]))
def test_fhog_is_felzenszwalbs(height, width, cell):
    images = np.random.default_rng(height).integers(0, 40, (2, height, width), np.uint8)
    np.testing.assert_allclose(fhog(images[0], cell), slow_fhog(images[0], cell), atol=1e-4)
    np.testing.assert_allclose(
        fhog_stack(images, cell)[:, 1], slow_fhog(images[1], cell), atol=1e-4
    )


@pytest.mark.parametrize("split_update", [False, True])
def test_kernel_filter_is_kernel_ridge_regression(split_update):
    x, z = 0.3 * noise(2, 3, 5, 6)

    def kernel(a, b):
        return np.exp(-((shifts(a)[:, None] - shifts(b)) ** 2).mean(axis=2) / 0.5**2)

    alpha = np.linalg.solve(kernel(x, x) + 0.01 * np.eye(30), gaussian_label(5, 6, 1).ravel())
    fast = KernelFilter((5, 6), 1, 0.5, 0.01, windowed=False, split_update=split_update)
    fast.learn(x, 1)
    np.testing.assert_allclose(fast.respond(z).ravel(), kernel(z, x) @ alpha, atol=1e-4)


def test_linear_filter_is_ridge_regression():
    x, z = noise(2, 3, 5, 6)
    window = np.outer(hann(5), hann(6))
    samples, label = shifts(x * window), gaussian_label(5, 6, 1).ravel()
    weights = np.linalg.solve(samples.T @ samples + 0.1 * np.eye(90), samples.T @ label)
    fast = LinearFilter((5, 6), 1, 0.1)
    fast.learn(x, 1)
    np.testing.assert_allclose(fast.respond(z).ravel(), shifts(z * window) @ weights, atol=1e-4)


def test_background_aware_filter_converges_to_ridge_regression_on_the_target_alone():
    x, z = 4 * noise(2, 2, 9, 11)
    window, support = np.outer(hann(9), hann(11)), np.zeros((2, 9, 11), bool)
    support[:, 3:6, 3:8] = True
    samples, label = shifts(x * window)[:, support.ravel()], gaussian_label(9, 11, 1).ravel()
    weights = np.linalg.solve(samples.T @ samples + 2 * 99 * np.eye(30), samples.T @ label)
    expected = (shifts(z * window)[:, support.ravel()] @ weights).reshape(9, 11)
    # The response is read a quarter of a cell to either side of each shift, centred.
    quarter = fourier(9, 11).shifted(np.fft.rfft2(np.fft.fftshift(expected)), 0.25, 0.25)
    fast = BackgroundAwareFilter((9, 11), (5, 3), 1, 2)
    for _ in range(200):
        fast.learn(fast.transform(x), (0, 0), 0.5)
    response = fast.respond(fast.transform(z))[::2, ::2]
    np.testing.assert_allclose(response, np.fft.irfft2(quarter, (9, 11)), atol=1e-4)


@given(st.floats(-3.4, 3.4), st.floats(-3.4, 3.4))
def test_peak_is_found_between_cells(dx, dy):
    bowl = 9 - (cyclic_offsets(11)[:, None] - dy) ** 2 - (cyclic_offsets(12) - dx) ** 2
    assert find_peak(bowl.astype(np.float32))[:2] == pytest.approx((dx, dy), abs=1e-4)


def test_patches_are_crops_turned_shrunk_or_padded():
    image = picture()
    crop = image[20:50, 10:50]
    np.testing.assert_array_equal(sample_patch(image, (30, 35), (40, 30), (30, 40)), crop)
    turned = sample_patch(image, (30, 35), (30, 40), (40, 30), math.pi / 2)
    np.testing.assert_array_equal(turned, np.rot90(crop))
    shrunk = sample_patch(image, (160, 120), (320, 240), (60, 80))
    np.testing.assert_allclose(shrunk, image.reshape(60, 4, 80, 4).mean(axis=(1, 3)), atol=1)
    assert (sample_patch(image, (-50, -50), (8, 8), (8, 8)) == image[0, 0]).all()


@pytest.mark.parametrize("factor", [0.9, 1.0, 1.07])
def test_scale_filter_measures_a_zoom(factor):
    image, scale = picture(), ScaleFilter((60, 40), 33, (1.02, 1.02), 1.4)
    scale.learn(image, (160, 120), (60, 40), 1)
    zoomed = sample_patch(image, (160, 120), (320 / factor, 240 / factor), (240, 320))
    assert scale.detect(zoomed, (160, 120), (60, 40)) == pytest.approx((factor, factor), abs=0.012)


@given(st.floats(-20, 20), st.floats(-38, 38), st.floats(-6, 6))
def test_camera_motion_recovers_shift_and_roll(dx, dy, degrees):
    image, warp = picture(), cv2.getRotationMatrix2D((159.5, 119.5), degrees, 1)
    warp[:, 2] += dx, dy
    moved = cv2.warpAffine(image, warp, (320, 240), borderMode=cv2.BORDER_REPLICATE)
    moved[90:150, 200:260] = 255  # something that the first frame did not show
    motion = CameraMotion(image).advance(moved, 60)
    assert motion.moved((50.5, 60.5)) == pytest.approx(warp @ [50, 60, 1] + 0.5, abs=1.5)


def test_a_bare_horizon_moves_only_up_or_down():
    before, after = np.full((2, 240, 320), 200, np.uint8)
    before[100:], after[120:] = 60, 60
    assert CameraMotion(before).advance(after, 100).shift == pytest.approx((0, 20), abs=1)
    assert CameraMotion(before * 0).advance(before * 0, 100).shift == (0, 0)


def test_colour_names_name_their_prototypes():
    names = colour_names(np.uint8([list(PROTOTYPES.values())]))[:, 0]
    np.testing.assert_allclose(names.sum(axis=0), 0, atol=1e-5)
    plain = [list(PROTOTYPES).index(n) for n in ("black", "blue", "grey", "green", "red", "white")]
    assert names.argmax(axis=0)[plain].tolist() == plain


def test_colour_model_tells_the_box_from_its_surround():
    patch, model = np.full((40, 40, 3), (0, 60, 200), np.uint8), ColourModel()
    patch[15:25, 10:30] = 220, 30, 30
    model.learn(patch, (20, 10), 1)
    np.testing.assert_allclose(model.probability(patch), patch[..., 0] > 0, atol=1e-3)


def test_the_best_proposal_is_the_object():
    image = np.full((240, 320, 3), 60, np.uint8)
    image[100:140, 130:180] = 220
    boxes = edge_boxes(image, (158, 118), (56, 44), 1.4, default_forest(), 200)
    assert overlap(boxes[0], np.array([130, 100, 50, 40])) > 0.7
