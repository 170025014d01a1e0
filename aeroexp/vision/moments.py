"""Moment invariants up to order 3, Krawtchouk's and Hu's, of one image or of all its windows."""

import functools
import math
from typing import NamedTuple

import numba
import numpy as np
from numpy.polynomial import Polynomial

# Every (n, m) with n + m ≤ 3. The first four do not depend on the image.
ORDERS = ((0, 0), (1, 0), (0, 1), (1, 1), (2, 0), (0, 2), (3, 0), (2, 1), (1, 2), (0, 3))
CONSTANT = 4


class Central(NamedTuple):
    """Complex moments c_pq = M00^(−1−(p+q)/2) Σ z^p z̄^q f, with z = x + iy from the centroid.

    They do not change under a shift or a scaling, and a turn by θ multiplies c_pq by e^(i(p−q)θ).
    """

    c11: np.ndarray
    c20: np.ndarray
    c21: np.ndarray
    c30: np.ndarray


def image_moments(image: np.ndarray) -> np.ndarray:
    """M[i, j] = Σ x^i y^j f, (4, 4), of a grey image."""
    down, across = (np.vander(np.arange(n, dtype=float), 4, increasing=True) for n in image.shape)
    return (down.T @ image @ across).T


def window_moments(image: np.ndarray, window: tuple[int, int], stride: int = 1) -> np.ndarray:
    """`image_moments` of every `stride`-th window of (rows, columns): (4, 4, ys, xs).

    The cost does not depend on the window's size.
    """
    strips = _slide(np.ascontiguousarray(image, np.float64), window[0], stride)  # (j, ys, W)
    columns = np.ascontiguousarray(strips.reshape(-1, image.shape[1]).T)
    moments = _slide(columns, window[1], stride)  # (i, xs, j × ys)
    return moments.reshape(4, -1, *strips.shape[:2]).transpose(0, 2, 3, 1)


def central(moments: np.ndarray, pixel_scale: float = 1.0) -> Central:
    """From (4, 4, ...) moments, as if the pixels had been multiplied by `pixel_scale`."""
    mass = np.maximum(moments[0, 0], 1e-9)  # a black window has no centroid
    m = {order: moments[order] / mass for order in ORDERS[1:]}
    x, y = m[1, 0], m[0, 1]
    xx, xy, yy = m[2, 0] - x * x, m[1, 1] - x * y, m[0, 2] - y * y
    xxx, yyy = m[3, 0] - x * (3 * xx + x * x), m[0, 3] - y * (3 * yy + y * y)
    xxy, xyy = m[2, 1] - 2 * x * xy - y * m[2, 0], m[1, 2] - 2 * y * xy - x * m[0, 2]
    second = 1 / (mass * pixel_scale)
    third = second * np.sqrt(second)
    return Central(
        c11=(xx + yy) * second,
        c20=(xx - yy + 2j * xy) * second,
        c21=(xxx + xyy + 1j * (xxy + yyy)) * third,
        c30=(xxx - 3 * xyy + 1j * (3 * xxy - yyy)) * third,
    )


def hu_invariants(moments: Central) -> np.ndarray:
    """φ1 to φ7, (..., 7)."""
    c11, c20, c21, c30 = moments
    back = c21.conj()
    skew, mixed = c30 * back * back * back, c20 * back * back
    powers = (abs(c) ** 2 for c in (c20, c30, c21))
    return np.stack([c11, *powers, skew.real, mixed.real, skew.imag], axis=-1)


def krawtchouk_invariants(moments: Central, size: int, p: float = 0.5) -> np.ndarray:
    """Q_nm for `ORDERS`, (..., 10), on a grid of N = `size` (Yap, Paramesran and Ong, 2003)."""
    c11, c20, c21, c30 = moments
    spread = abs(c20)
    back = np.exp(-0.5j * np.angle(c20))  # e^(−iθ), onto the principal axes (u, v)
    c21, c30 = c21 * back, c30 * back * back * back
    uuu, vvv = (3 * c21.real + c30.real) / 4, (3 * c21.imag - c30.imag) / 4
    uuv, uvv = (c21.imag + c30.imag) / 4, (c21.real - c30.real) / 4
    # θ + 180° flips the odd orders. The larger of two settles it, as symmetry can zero either.
    sign = np.where(np.where(abs(uuu) >= abs(vvv), uuu, vvv) < 0, -1.0, 1.0)
    odd = (sign * moment for moment in (uuu, uuv, uvv, vvv))
    nu = np.stack([(c11 + spread) / 2, (c11 - spread) / 2, *odd], axis=-1)
    matrix = _krawtchouk_matrix(size, p)
    return matrix[0] + nu @ matrix[CONSTANT:]  # ν00 = 1, and ν10 = ν01 = ν11 = 0


@functools.cache
def _krawtchouk_matrix(size: int, p: float) -> np.ndarray:
    """The weight of each ν_rs (a row) in each Q_nm (a column), both as in `ORDERS`."""
    last, mass = size - 1, size**2 / 2
    x = Polynomial([size / 2, math.sqrt(mass)])  # the grid's coordinate, in terms of u
    weights = np.zeros((4, 4))  # [n, r]: of u^r in K_n(x) / √ρ_n
    for n in range(4):
        term = total = Polynomial([1.0])
        for k in range(n):  # the series of 2F1(−n, −x; −L; 1/p)
            term = term * (k - x) * ((k - n) / ((k - last) * (k + 1) * p))
            total = total + term
        weights[n, : n + 1] = total.coef / math.sqrt(((1 - p) / p) ** n / math.comb(last, n))
    return mass * np.array([[weights[n, r] * weights[m, s] for n, m in ORDERS] for r, s in ORDERS])


@numba.njit(cache=True, nogil=True)
def _slide(values: np.ndarray, length: int, stride: int) -> np.ndarray:
    """Σ t^k values[start + t] over t < length, for k ≤ 3: (4, starts, columns).

    Whole numbers stay exact up to 2^53, so the recurrence does not drift on 8-bit images.
    """
    count, columns = values.shape
    result = np.empty((4, (count - length) // stride + 1, columns))
    s0, s1, s2, s3 = np.zeros(columns), np.zeros(columns), np.zeros(columns), np.zeros(columns)
    nothing, t = np.zeros(columns), float(length - 1)
    for row in range(count):
        start = row - length + 1
        entering, leaving = values[row], values[start - 1] if start > 0 else nothing
        for c in range(columns):
            kept = s0[c] - leaving[c]  # what is kept moves from t to t − 1
            s3[c] += 3 * (s1[c] - s2[c]) - kept + t * t * t * entering[c]
            s2[c] += kept - 2 * s1[c] + t * t * entering[c]
            s1[c] += t * entering[c] - kept
            s0[c] = kept + entering[c]
        if start >= 0 and start % stride == 0:
            at = start // stride
            for c in range(columns):
                result[0, at, c], result[1, at, c] = s0[c], s1[c]
                result[2, at, c], result[3, at, c] = s2[c], s3[c]
    return result
