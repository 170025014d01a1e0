"""Blind removal of straight motion blur: the cepstrum gives the path, a Wiener filter undoes it."""

import cv2
import numpy as np
from scipy import fft

_SHORTEST, _LONGEST = 6, 64  # pixels; nearer the origin, the cepstrum is the scene's own
_DEEP = 3.2  # a trough that sharp images seldom reach
_SMOOTHNESS = 0.004  # the weight of the squared gradient
_ROUNDS = 8


def motion_of(image: np.ndarray) -> np.ndarray | None:
    """The path of the blur, (dy, dx) in pixels up to its sign, or None if the image shows none.

    A path of length L puts zeros in the spectrum 1/L apart, and so a trough in the cepstrum at L.
    """
    grey = image.mean(2, dtype=np.float32)
    reach = min(min(grey.shape) // 3, _LONGEST)
    offsets = np.arange(-reach, reach + 1)
    cepstrum = _cepstrum(grey)[np.ix_(offsets, offsets)]
    lengths = np.hypot(*np.meshgrid(offsets, offsets))
    # The scene's own cepstrum fades with distance, so a far trough counts for more.
    weights = (lengths >= _SHORTEST) * (lengths / 20) ** 0.3 * np.sqrt(grey.size)
    depth = (-cv2.GaussianBlur(cepstrum, (3, 3), 0.6) * weights)[1:-1, 1:-1]
    if depth.max() < _DEEP:
        return None
    y, x = np.unravel_index(depth.argmax(), depth.shape)
    trough = np.minimum(cepstrum[y : y + 3, x : x + 3], 0) ** 2
    path = np.array([trough.sum(1) @ offsets[y : y + 3], trough.sum(0) @ offsets[x : x + 3]])
    path /= trough.sum()
    # A sharp box makes a trough too. Blur would have spread its edges over the whole path.
    slopes = np.tensordot(path, np.gradient(cv2.GaussianBlur(grey, (0, 0), 1)), 1)
    return path if np.abs(slopes).max() < 2.5 * np.ptp(grey) else None


def deblur(image: np.ndarray, path: np.ndarray) -> np.ndarray:
    """The image before it moved along `path`."""
    height, width = image.shape[:2]
    margin = int(np.abs(path).max() / 2) + 8
    shape = [fft.next_fast_len(side + 2 * margin, real=True) for side in (height, width)]
    fy, fx = fft.fftfreq(shape[0])[:, None], fft.rfftfreq(shape[1])
    blur = np.sinc(fy * path[0] + fx * path[1]).astype(np.float32)
    gradient = (4 * (np.sin(np.pi * fy) ** 2 + np.sin(np.pi * fx) ** 2)).astype(np.float32)
    wiener = blur / (blur**2 + _SMOOTHNESS * gradient)

    seen = image.transpose(2, 0, 1).astype(np.float32)
    padded = seen
    # The margin fades from each edge to the opposite one, since a step there would ring.
    for axis, side in zip((1, 2), shape, strict=True):
        ends = padded.take(-1, axis), padded.take(0, axis)
        ramp = np.linspace(*ends, side - padded.shape[axis], axis=axis, dtype=np.float32)
        padded = np.concatenate([padded, ramp], axis)
    # What lay outside the frame is unknown, so the margin is refilled from the estimate.
    for _ in range(_ROUNDS):
        padded = fft.irfft2(fft.rfft2(padded) * (blur**2 / (blur**2 + 0.1 * gradient)), shape)
        padded[:, :height, :width] = seen
    sharp = fft.irfft2(fft.rfft2(padded) * wiener, shape)[:, :height, :width]
    return np.ascontiguousarray(np.rint(sharp.clip(0, 255)).astype(np.uint8).transpose(1, 2, 0))


def _cepstrum(grey: np.ndarray) -> np.ndarray:
    window = np.sqrt(np.outer(*map(np.hanning, grey.shape)), dtype=np.float32)
    spectrum = np.abs(fft.rfft2((grey - grey.mean()) * window))
    # Rounding to 8 bits fills the zeros up to this level, so what lies below it says nothing.
    floor = np.sqrt(np.square(window).sum() / 12)
    return fft.irfft2(np.log(spectrum + floor), grey.shape)
