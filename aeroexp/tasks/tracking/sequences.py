"""What a tracking dataset is made of: videos, and the targets annotated in them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

SCALE_GROUPS = {"slow": "slow change", "fast": "fast change", "aspect": "fast change of aspect"}
_SPAN = 30  # frames
# The factors, within that span, from which a change is fast. One side alone reaches both at once.
_FAST_SIZE, _FAST_ASPECT = 1.25, 1.25**2


@dataclass(frozen=True)
class Target:
    name: str
    boxes: np.ndarray  # (frames, 4), 0-based; NaN where the target is absent
    # (frames,): where OTB's toolkit scores a precision hit and a success miss, whatever the result.
    waived: np.ndarray | None = None
    zero_based: bool = False  # whether its box file is, and so other toolkits' results for it
    attributes: tuple[str, ...] = ()  # what makes it hard, such as OCC; each is scored apart

    def with_otb_rules(self) -> "Target":
        """The toolkit waives every frame that has a value of 0 or less in its 1-based file."""
        return replace(self, waived=~(self.boxes[:, :2].min(axis=1) > -1))

    @property
    def present(self) -> np.ndarray:
        return ~np.isnan(self.boxes[:, 0])

    @property
    def first_frame(self) -> int:
        return int(self.present.argmax())

    @property
    def scale_group(self) -> str:
        """A key of `SCALE_GROUPS`, by the largest change of size and of shape in 30 frames."""
        width, height = np.log(self.boxes[self.present, 2:]).T
        if _largest_change(width - height) > np.log(_FAST_ASPECT):
            return "aspect"
        return "fast" if _largest_change((width + height) / 2) > np.log(_FAST_SIZE) else "slow"


def _largest_change(values: np.ndarray) -> float:
    """Of a running mean over 5 frames, so that an annotator's jitter is not a change."""
    smooth = np.convolve(values, np.ones(5) / 5, "valid") if len(values) > 5 else values
    span = min(_SPAN, len(smooth) - 1)
    return float(np.abs(smooth[span:] - smooth[: len(smooth) - span]).max())


def _no_mask(frame: int) -> None:
    return None


@dataclass(frozen=True)
class Sequence:
    name: str
    frames: Callable[[], Iterator[np.ndarray]]  # decodes from the start, one frame at a time
    targets: tuple[Target, ...]
    mask: Callable[[int], np.ndarray | None] = _no_mask  # the first target's pixels in a frame

    def __len__(self) -> int:
        return len(self.targets[0].boxes)
