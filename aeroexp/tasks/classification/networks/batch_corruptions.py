"""The corruptions' draws, applied to a whole batch on the device that holds it.

Batches are `uint8`, (B, H, W, 3). On a CPU, OpenCV does the same faster, image by image.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import cv2
import numpy as np
import torch
from torch.nn import functional

from aeroexp.tasks.base import CLEAN
from aeroexp.tasks.classification.augmentation import Draw
from aeroexp.tasks.classification.networks.pixels import sent
from aeroexp.vision import corruptions
from aeroexp.vision.corruptions import LEVELS, Light

Generators = Sequence[np.random.Generator]


def augmented(pixels: torch.Tensor, draws: Sequence[Draw]) -> torch.Tensor:
    """As `TrainingImage` makes each, but for rounding and for noise, which the device draws."""
    levels = _warped(pixels, draws).round()
    if draws[0].light:
        fields = zip(*(draw.light or () for draw in draws), strict=True)
        each = (np.array(field, np.float32).reshape(len(draws), 1, 1, -1) for field in fields)
        levels = Light(*(sent(field, pixels.device) for field in each)).of(levels / 255)
    pixels, groups = levels.to(torch.uint8).contiguous(), defaultdict(list)
    for row, draw in enumerate(draws):
        groups[draw.corruption].append(row)
    for (kind, strength), rows in groups.items():
        if kind != CLEAN:
            places = sent(rows, pixels.device)
            pixels[places] = _KINDS[kind](pixels[places], strength, [draws[r].rng for r in rows])
    return pixels


def _warped(pixels: torch.Tensor, draws: Sequence[Draw]) -> torch.Tensor:
    side = pixels.shape[1]
    back = np.array([cv2.invertAffineTransform(draw.matrix) for draw in draws]) * 2 / (side - 1)
    back[..., 2] -= 1  # grid_sample's places run from -1 to 1
    back[[draw.mirrored for draw in draws], 0] *= -1
    by_x, by_y, offset = sent(back.astype(np.float32), pixels.device)[:, None, None].unbind(-1)
    steps = torch.arange(side, device=pixels.device)
    grid = by_x * steps[:, None] + by_y * steps[:, None, None] + offset
    sample = partial(functional.grid_sample, padding_mode="border", align_corners=True)
    return sample(pixels.permute(0, 3, 1, 2).float(), grid).permute(0, 2, 3, 1)


def _occlude(pixels: torch.Tensor, side: float, rngs: Generators) -> torch.Tensor:
    squares = [corruptions.hidden_square(pixels.shape[1:], side, rng) for rng in rngs]
    top, left, sides = sent(squares, pixels.device).T[..., None]
    steps = torch.arange(pixels.shape[1], device=pixels.device)
    rows, columns = ((start <= steps) & (steps < start + sides) for start in (top, left))
    return pixels.masked_fill(rows[:, :, None, None] & columns[:, None, :, None], 0)


def _motion_blur(pixels: torch.Tensor, length: float, rngs: Generators) -> torch.Tensor:
    paths = np.array([corruptions.motion_path(length, rng) for rng in rngs])
    count, steps = paths.shape[1], np.arange(pixels.shape[1])
    places = np.pad(steps, count, "reflect")[paths[..., None] + steps + count]
    rows, columns = sent(places, pixels.device).unbind(2)  # each (B, count, side)
    images = torch.arange(len(pixels), device=pixels.device)[:, None, None, None]
    total = pixels[images, rows[..., None], columns[:, :, None]].sum(1, dtype=torch.int32)
    return ((total + count // 2) // count).to(torch.uint8)


def _gaussian_noise(pixels: torch.Tensor, variance: float, rngs: Generators) -> torch.Tensor:
    quantiles = sent(corruptions.normal_quantiles(variance), pixels.device)
    noise = quantiles[torch.randint(LEVELS, pixels.shape, device=pixels.device)]
    return (pixels + noise).clamp(0, 255).to(torch.uint8)


def _salt_and_pepper(pixels: torch.Tensor, density: float, rngs: Generators) -> torch.Tensor:
    draws = torch.rand((*pixels.shape[:3], 1), device=pixels.device)
    return pixels.masked_fill(draws < density / 2, 0).masked_fill(draws >= 1 - density / 2, 255)


_KINDS: dict[str, Any] = {
    "occlusion": _occlude,
    "blur": _motion_blur,
    "gaussian": _gaussian_noise,
    "salt_pepper": _salt_and_pepper,
}
