"""Write a few generated files in each layout that aeroexp reads: `python sample_data.py FOLDER`."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

from aeroexp.tasks.classification.datasets.spacecraft_synthetic import SpacecraftSynthetic
from aeroexp.tasks.matching.datasets.synthetic import SyntheticPairs
from aeroexp.tasks.tracking.datasets.synthetic import SeaSynthetic


def save(image: np.ndarray, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path)


def write_photos(folder: Path) -> None:
    """photos/ has a folder for each class, labels.csv lists it, and night/ has darker images."""
    craft, rng = SpacecraftSynthetic(size=64), np.random.default_rng(0)
    rows = ["path,label"]
    for kind in ("capsule", "satellite", "shuttle"):
        for number in range(30):
            save(craft.draw(kind, rng), folder / f"photos/{kind}/{number}.png")
            rows.append(f"photos/{kind}/{number}.png,{kind}")
        for number in range(5):
            save(craft.draw(kind, rng) // 2, folder / f"night/{kind}/{number}.png")
    (folder / "labels.csv").write_text("\n".join(rows) + "\n")


def write_pairs(folder: Path) -> None:
    """pairs/ has infrared and visible images, and patch.png lies at (40, 24) in scene.png."""
    for number, scene in enumerate(SyntheticPairs(count=4, size=(240, 180)).scenes()):
        [(visible, infrared)] = scene.frames([0])
        save(visible, folder / f"pairs/visible/{number}.png")
        save(infrared, folder / f"pairs/infrared/{number}.png")
    save(visible, folder / "scene.png")
    save(infrared[24:152, 40:168], folder / "patch.png")


def write_videos(folder: Path) -> None:
    """videos/ has two sequences, each with its frames and a box file."""
    sequences = SeaSynthetic(videos=2, frames=12, height=90).sequences()
    for name, sequence in zip(("harbour", "regatta"), sequences, strict=True):
        for number, frame in enumerate(sequence.frames(), 1):
            save(frame, folder / f"videos/{name}/img/{number:04}.png")
        boxes = sequence.targets[0].boxes + np.array([1, 1, 0, 0])  # box files count from 1
        np.savetxt(folder / f"videos/{name}/groundtruth_rect.txt", boxes, "%.0f", ",")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    project = Path(sys.argv[1])
    for name in ("photos", "night", "labels.csv", "pairs", "scene.png", "patch.png", "videos"):
        if (project / name).exists():
            sys.exit(f"{project / name} exists already, so nothing was written. Name a new folder.")
    write_photos(project)
    write_pairs(project)
    write_videos(project)
    print(f"Wrote the sample data to {project}.")
