"""All that is written to a run once its job is done, as plain data that a writer can be sent."""

from collections.abc import Iterable
from dataclasses import dataclass

from aeroexp.store.store import Store
from aeroexp.store.tags import COMPLETE

Point = tuple[str, int, float]  # a metric's name, a step and its value there
CURVES_SECTION = "Curves by epoch"  # MLflow sorts sections by name, and capitals come first


@dataclass
class Completion:
    run_id: str
    fingerprint: str
    points: list[Point]
    dataset: tuple[str, str]  # its name and its hash
    tags: dict[str, str]
    files: dict[str, bytes]

    def write(self, store: Store, drawing: bool = False) -> str | None:
        """With `drawing`, the run's figures are drawn first. Says what could not be drawn."""
        with store.storing(self.fingerprint):
            warning = draw(self.files) if drawing else None
            store.log(self.run_id, self.points)
            store.name_dataset(self.run_id, *self.dataset)
            store.finish(self.run_id, self.files, self.tags, (COMPLETE, self.fingerprint))
        return warning


def prepare_to_draw() -> None:
    from aeroexp.store import display  # noqa: F401


def draw(files: dict[str, bytes]) -> str | None:
    from aeroexp.store import display  # matplotlib is slow to import

    return display.add_to(files)


def as_charted(curves: Iterable[Point]) -> list[Point]:
    """Training curves as MLflow gets them: first among its charts, with epochs from 1.

    So `validation/accuracy` of each epoch cannot be taken for the final `val/accuracy`.
    """
    return [(f"{CURVES_SECTION}/{name}", step + 1, value) for name, step, value in curves]
