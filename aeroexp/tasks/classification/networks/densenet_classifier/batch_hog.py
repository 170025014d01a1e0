"""HOG for a whole batch, on the device that holds it."""

import torch
from torch.nn import functional

from aeroexp.tasks.classification.networks.pixels import stacked
from aeroexp.vision.hog import BINS, BLOCK, CELL, CLIP, GAMMA, hog


def hog_of(pixels: torch.Tensor) -> torch.Tensor:
    """(B, length), for `uint8` images of (B, side, side, 3)."""
    if not pixels.is_cpu:
        return by_tensors(pixels)
    images = pixels.numpy()  # the compiled loops are far faster on a CPU
    return stacked(lambda row: hog(images[row]), len(images))


def by_tensors(pixels: torch.Tensor) -> torch.Tensor:
    red, green, blue = pixels.unbind(-1)
    grey = ((0.299 * red + 0.587 * green + 0.114 * blue).round() / 255) ** GAMMA
    padded = functional.pad(grey[:, None], (1, 1, 1, 1), "replicate")
    dx, dy = (
        padded[..., 1:-1, 2:] - padded[..., 1:-1, :-2],
        padded[..., 2:, 1:-1] - padded[..., :-2, 1:-1],
    )

    def numbers(count: int) -> torch.Tensor:
        return torch.arange(count, device=pixels.device)

    # A vote is shared linearly between the two nearest bins, and the nearest cells.
    gap = (dy.atan2(dx) * (BINS / torch.pi) - numbers(BINS)[:, None, None]) % BINS
    votes = dx.hypot(dy) * (1 - gap.minimum(BINS - gap)).relu()
    count = pixels.shape[1] // CELL
    side = count * CELL
    pool = (1 - ((numbers(side) + 0.5) / CELL - 0.5 - numbers(count)[:, None]).abs()).relu() / CELL
    cells = pool @ votes[..., :side, :side] @ pool.T

    blocks = cells.unfold(2, BLOCK, 1).unfold(3, BLOCK, 1).movedim(1, -1).flatten(3)
    for ceiling in (CLIP, 1):
        blocks = (blocks * (blocks.square().sum(-1, keepdim=True) + 1e-8).rsqrt()).clamp(
            max=ceiling
        )
    return blocks.flatten(1)
