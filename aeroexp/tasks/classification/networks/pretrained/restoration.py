"""Undoing noise and blur before a backbone that never met them. Each image is judged alone."""

from dataclasses import replace

import cv2
import numpy as np

from aeroexp.provenance.sources import code_digest
from aeroexp.tasks.classification.images import Images, Item, derived
from aeroexp.tasks.classification.networks.pretrained.deblurring import deblur, motion_of

_SPECKLED = 0.02  # the share of pixels; a photograph's own glints stay below it
_NOISY = 18.0  # grey levels of standard deviation; a photograph's own texture seldom reaches it
_SMALLEST = 16  # pixels a side; fewer say too little about the damage


def restored(images: Images) -> Images:
    """The images, and their augmented draws, each passed through `restore` when it is loaded."""
    code, redraw = code_digest(__name__), images.redraw

    def through(item: Item) -> Item:
        return derived(replace(item, load=lambda: restore(item.load())), item, code)

    if redraw is None:
        return Images(map(through, images.items))
    # Augmentation comes first, so a draw starts again from the original.
    originals = {item.id: item for item in images.items}
    return Images(
        map(through, images.items), lambda item, n: through(redraw(originals[item.id], n))
    )


def restore(image: np.ndarray) -> np.ndarray:
    """The image without the speckles, noise or motion blur that it shows, or else unchanged."""
    if min(image.shape[:2]) < _SMALLEST:
        return image
    image = despeckle(image)
    if (noise := noise_of(image)) > _NOISY:
        return denoise(image, noise)
    path = motion_of(image)
    return image if path is None else deblur(image, path)


def despeckle(image: np.ndarray) -> np.ndarray:
    """Fill lone black and white pixels from their neighbours, if there are many."""
    extreme = cv2.inRange(image, (0, 0, 0), (0, 0, 0)) | cv2.inRange(image, (255,) * 3, (255,) * 3)
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    specks = (extreme > 0) & (cv2.absdiff(grey, cv2.medianBlur(grey, 5)) > 16)
    if specks.mean() < _SPECKLED:
        return image
    sound = (~specks).astype(np.float32)
    total, weight = (cv2.GaussianBlur(x, (0, 0), 0.8) for x in (image * sound[..., None], sound))
    filled = image.copy()
    filled[specks] = np.rint(total[specks] / (weight[specks, None] + 1e-12))
    return filled


def noise_of(image: np.ndarray) -> float:
    """The noise's standard deviation in grey, from the median diagonal detail (Donoho)."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32)
    detail = np.diff(np.diff(grey, axis=0)[::2], axis=1)[:, ::2] / 2
    return float(np.median(np.abs(detail)) / 0.6745)


def denoise(image: np.ndarray, noise: float) -> np.ndarray:
    """Smooth the brightness a little and the colour much, since shape lies in the brightness."""
    sigma = np.sqrt(noise) / 4.6
    grey = image.mean(2, dtype=np.float32)
    colour = cv2.GaussianBlur(image - grey[..., None], (0, 0), 4 * sigma)
    smooth = cv2.GaussianBlur(grey, (0, 0), sigma)[..., None] + colour
    return np.rint(smooth.clip(0, 255)).astype(np.uint8)
