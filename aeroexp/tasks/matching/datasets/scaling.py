"""The ranges by which scenes of more than 8 bits are scaled."""

from collections.abc import Collection, Sequence

from aeroexp.io import depth
from aeroexp.io.depth import Range
from aeroexp.io.images import extents
from aeroexp.tasks.matching.datasets.scenes import ImageScene

SIDES = ("visible", "infrared")
_LEAST_LEVELS = 32  # of grey, that a shared range must leave each scene


def fit_scales(
    scenes: Sequence[ImageScene], tested: Collection[tuple[str, int]]
) -> tuple[dict[str, Range], list[str]]:
    """Set each scene's `ranges`. Returns those that all scenes share, and what to say of them.

    One range is fitted without the `tested` scenes and frames. Thermal scenes can lie so far apart
    that it would leave some flat, and then each scene gets its own.
    """
    shared: dict[str, Range] = {}
    notes = []
    for scene in scenes:
        scene.ranges = []
    for side, name in enumerate(SIDES):
        found = iter(extents([pair[side] for scene in scenes for pair in scene.pairs]))
        owns, untested = [], []
        for scene in scenes:
            frames = {frame: each for frame in range(len(scene)) if (each := next(found))}
            seen = [each for frame, each in frames.items() if (scene.name, frame) not in tested]
            owns.append(depth.ranges_over(seen or frames.values()))
            untested += seen
        common = depth.ranges_over(untested)
        serves = all(_serves(common.get(kind), own[kind]) for own in owns for kind in own)
        for scene, own in zip(scenes, owns, strict=True):
            scene.ranges = [*scene.ranges, common if serves else own]
        if any(owns):
            scale = depth.described(common) if serves else "each scene's own range"
            notes.append(f"Deep {name} images are scaled from {scale}.")
        shared |= {f"{name}/{kind}": each for kind, each in common.items() if serves}
    return shared, notes


def of_side(ranges: depth.Ranges | None, name: str) -> dict[str, Range]:
    """One side's part of what `fit_scales` returned."""
    keys = [key for key in ranges or {} if key.startswith(f"{name}/")]
    return {key.partition("/")[2]: ranges[key] for key in keys} if ranges else {}


def _serves(common: Range | None, own: Range) -> bool:
    if common is None:
        return False
    kept = min(common[1], own[1]) - max(common[0], own[0])
    return kept >= max(0.8 * (own[1] - own[0]), _LEAST_LEVELS / 255 * (common[1] - common[0]))
