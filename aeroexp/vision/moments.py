"""Moment invariants up to order 3, Krawtchouk's and Hu's, of one image or of all its windows."""

import functools
import math

import numba
import numpy as np
from numpy.polynomial import Polynomial

# Every (n, m) with n + m ≤ 3. The first four do not depend on the image.
ORDERS = ((0, 0), (1, 0), (0, 1), (1, 1), (2, 0), (0, 2), (3, 0), (2, 1), (1, 2), (0, 3))
CONSTANT = 4


_jit = numba.njit(cache=True, nogil=True)


def image_moments(image: np.ndarray) -> np.ndarray:
    """M[i, j] = Σ x^i y^j f, (4, 4), of a grey image."""
    return (_powers(image.shape[0]).T @ image.astype(float) @ _powers(image.shape[1])).T


def window_moments(image: np.ndarray, window: tuple[int, int], stride: int = 1) -> np.ndarray:
    """`image_moments` of every `stride`-th window of (rows, columns): (4, 4, ys, xs).

    The cost does not depend on the window's size.
    """
    strips = _slide(np.ascontiguousarray(image, np.float64), window[0], stride)  # (j, ys, W)
    columns = np.ascontiguousarray(strips.reshape(-1, image.shape[1]).T)
    moments = _slide(columns, window[1], stride)  # (i, xs, j × ys)
    return moments.reshape(4, -1, *strips.shape[:2]).transpose(0, 2, 3, 1)


def central(moments: np.ndarray, pixel_scale: float = 1.0) -> np.ndarray:
    """The complex moments c11, c20, c21 and c30, (4, ...), from (4, 4, ...) moments.

    c_pq = M00^(−1−(p+q)/2) Σ z^p z̄^q f, with z = x + iy from the centroid, and f the pixels times
    `pixel_scale`. A shift or a scaling leaves it alone; a turn by θ multiplies it by e^(i(p−q)θ).
    """
    flat = np.ascontiguousarray(moments).reshape(4, 4, -1)
    return _central(flat, pixel_scale).reshape(moments.shape[1:])


def hu_invariants(moments: np.ndarray) -> np.ndarray:
    """φ1 to φ7, (..., 7), from `central` moments."""
    c11, c20, c21, c30 = moments
    back = c21.conj()
    skew, mixed = c30 * back * back * back, c20 * back * back
    powers = (abs(c) ** 2 for c in (c20, c30, c21))
    return np.stack([c11, *powers, skew.real, mixed.real, skew.imag], axis=-1)


def krawtchouk_invariants(moments: np.ndarray, size: int, p: float = 0.5) -> np.ndarray:
    """Q_nm for `ORDERS`, (..., 10), from `central` moments, on a grid of N = `size`.

    As defined by Yap, Paramesran and Ong (2003).
    """
    nu = _on_principal_axes(moments.reshape(4, -1)).reshape(*moments.shape[1:], -1)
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
        weights[n, : n + 1] = total.coef.astype(float) / math.sqrt(
            ((1 - p) / p) ** n / math.comb(last, n)
        )
    return mass * np.array([[weights[n, r] * weights[m, s] for n, m in ORDERS] for r, s in ORDERS])


@functools.lru_cache(maxsize=16)
def _powers(length: int) -> np.ndarray:
    return np.vander(np.arange(length, dtype=float), 4, increasing=True)


@_jit
def _central(m: np.ndarray, pixel_scale: float) -> np.ndarray:
    c = np.empty((4, m.shape[2]), np.complex128)
    for k in range(m.shape[2]):
        share = 1 / max(m[0, 0, k], 1e-9)  # a black window has no centroid
        x, y = m[1, 0, k] * share, m[0, 1, k] * share
        xx, yy = m[2, 0, k] * share - x * x, m[0, 2, k] * share - y * y
        xy = m[1, 1, k] * share - x * y
        xxx = m[3, 0, k] * share - x * (3 * xx + x * x)
        yyy = m[0, 3, k] * share - y * (3 * yy + y * y)
        xxy = (m[2, 1, k] - y * m[2, 0, k]) * share - 2 * x * xy
        xyy = (m[1, 2, k] - x * m[0, 2, k]) * share - 2 * y * xy
        second = share / pixel_scale
        third = second * math.sqrt(second)
        c[0, k], c[1, k] = (xx + yy) * second, complex(xx - yy, 2 * xy) * second
        c[2, k] = complex(xxx + xyy, xxy + yyy) * third
        c[3, k] = complex(xxx - 3 * xyy, 3 * xxy - yyy) * third
    return c


@_jit
def _on_principal_axes(c: np.ndarray) -> np.ndarray:
    """ν20, ν02, ν30, ν21, ν12 and ν03 in the coordinates (u, v), (n, 6)."""
    nu = np.empty((c.shape[1], 6))
    for k in range(c.shape[1]):
        c11, spread = c[0, k].real, abs(c[1, k])
        theta = 0.5 * math.atan2(c[1, k].imag, c[1, k].real)
        back = complex(math.cos(theta), -math.sin(theta))
        c21, c30 = c[2, k] * back, c[3, k] * back * back * back
        uuu, vvv = 3 * c21.real + c30.real, 3 * c21.imag - c30.imag
        # θ + 180° flips the odd orders. The larger of two settles it: symmetry can zero either.
        quarter = math.copysign(0.25, uuu if abs(uuu) >= abs(vvv) else vvv)
        nu[k, 0], nu[k, 1] = (c11 + spread) / 2, (c11 - spread) / 2
        nu[k, 2], nu[k, 3] = quarter * uuu, quarter * (c21.imag + c30.imag)
        nu[k, 4], nu[k, 5] = quarter * (c21.real - c30.real), quarter * vvv
    return nu


@_jit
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
