import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import hyp2f1

from aeroexp.vision.moments import (
    ORDERS,
    central,
    hu_invariants,
    image_moments,
    krawtchouk_invariants,
    window_moments,
)


def blob(degrees=0.0, scale=1.0, dx=0.0, dy=0.0):
    """A lopsided object on zero, drawn from its formula, so that nothing is interpolated."""
    ys, xs = np.mgrid[:240, :240]
    z = (xs - 120 - dx + 1j * (ys - 120 - dy)) * np.exp(-1j * np.radians(degrees)) / scale
    parts = ((0, 9, 1.0), (22 + 4j, 6, 0.8), (-12 + 14j, 5, 0.6))
    return sum(height * np.exp(-(abs(z - at) ** 2) / (2 * s * s)) for at, s, height in parts)


def invariants(image, p=0.5):
    return krawtchouk_invariants(central(image_moments(image)), 128, p)


@given(st.floats(-180, 180), st.floats(0.5, 1.6), st.floats(-20, 20), st.floats(-20, 20))
def test_invariants_survive_shift_rotation_and_scale(degrees, scale, dx, dy):
    assert invariants(blob(degrees, scale, dx, dy)) == pytest.approx(invariants(blob()), rel=1e-6)


def test_a_mirror_image_has_other_invariants():
    assert invariants(blob()[::-1]) != pytest.approx(invariants(blob()), rel=0.01)


def test_a_symmetric_object_still_has_its_half_turn_settled():
    wide = blob(90) + blob(90)[:, ::-1]
    wide += np.roll(wide, 40, axis=1)
    assert invariants(wide[::-1, ::-1]) == pytest.approx(invariants(wide), rel=1e-6)


def test_four_invariants_are_the_published_constants():
    assert invariants(blob())[:4] == pytest.approx([8192, -726.92, -726.92, 64.50], abs=0.005)


@pytest.mark.parametrize("p", [0.5, 0.3])
def test_invariants_are_krawtchouk_moments_of_the_normalised_image(p):
    image, size = blob(35), 128
    m = cv2.moments(image)
    ys, xs = np.indices(image.shape)
    theta = 0.5 * math.atan2(2 * m["mu11"], m["mu20"] - m["mu02"])
    z = (xs - m["m10"] / m["m00"] + 1j * (ys - m["m01"] / m["m00"])) * np.exp(-1j * theta)
    z *= np.sign((z.real**3 * image).sum())
    gain = size**2 / 2 / m["m00"]
    u, v = (part * math.sqrt(gain) + size / 2 for part in (z.real, z.imag))

    def weighted(n, x):
        rho = ((1 - p) / p) ** n / math.comb(size - 1, n)
        return hyp2f1(-n, -x, 1 - size, 1 / p) / math.sqrt(rho)

    direct = [gain * (weighted(n, u) * weighted(k, v) * image).sum() for n, k in ORDERS]
    assert invariants(image, p) == pytest.approx(direct, rel=1e-6)


def test_hu_invariants_agree_with_opencv():
    expected = cv2.HuMoments(cv2.moments(blob(20))).ravel()
    assert hu_invariants(central(image_moments(blob(20)))) == pytest.approx(expected, rel=1e-6)


@given(st.integers(1, 20), st.integers(1, 31), st.integers(1, 4))
def test_sliding_moments_equal_those_of_each_window(rows, columns, stride):
    image = np.random.default_rng(0).integers(0, 256, (20, 31), np.uint8)
    windows = np.lib.stride_tricks.sliding_window_view(image, (rows, columns))[::stride, ::stride]
    expected = np.array([[image_moments(window) for window in line] for line in windows])
    found = window_moments(image, (rows, columns), stride)
    np.testing.assert_array_equal(found, expected.transpose(2, 3, 0, 1))


def test_a_black_image_has_finite_invariants():
    assert np.isfinite(invariants(np.zeros((16, 16)))).all()
