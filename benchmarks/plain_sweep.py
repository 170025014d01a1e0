"""The peer of `aeroexp run`: Hydra, scikit-learn and MLflow, as people usually join them.

It fits the estimator that aeroexp is given, on the same features and as large a training part.
It looks for no near-copies, takes no fingerprints and draws no figure.
"""

import functools
import pickle
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import hydra
import mlflow
import numpy as np
import pandas as pd
from hydra.core.config_store import ConfigStore
from sklearn.model_selection import train_test_split


@dataclass
class Config:
    root: str = ""
    size: int = 32
    estimator: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    read_once: bool = False  # keeps the images in memory from one job to the next


ConfigStore.instance().store("config", Config)


def thumbnail(path: Path, size: int) -> np.ndarray:
    image = cv2.resize(cv2.imread(str(path)), (size, size), interpolation=cv2.INTER_AREA)
    values = image.ravel().astype(np.float32)
    values -= values.mean()
    return values / np.linalg.norm(values)


def load(root: str, size: int) -> tuple[list[Path], np.ndarray, np.ndarray]:
    paths = sorted(Path(root).glob("*/*"))
    labels = np.array([path.parent.name for path in paths])
    return paths, labels, np.array([thumbnail(path, size) for path in paths])


load_once = functools.cache(load)


@hydra.main(version_base=None, config_name="config")
def main(config: Config) -> None:
    paths, labels, vectors = (load_once if config.read_once else load)(config.root, config.size)
    rows, seed = np.arange(len(paths)), config.seed
    rest, test = train_test_split(rows, test_size=0.2, stratify=labels, random_state=seed)
    train, val = train_test_split(rest, test_size=0.15, stratify=labels[rest], random_state=seed)
    model = hydra.utils.instantiate(config.estimator).fit(vectors[train], labels[train])
    predicted = model.predict(vectors[test])

    mlflow.set_tracking_uri("sqlite:///mlflow.db")
    with mlflow.start_run(), tempfile.TemporaryDirectory() as folder:
        mlflow.log_params({"size": config.size, "seed": config.seed, **config.estimator})
        mlflow.log_metric("accuracy", np.mean(predicted == labels[test]))
        mlflow.log_metric("val/accuracy", model.score(vectors[val], labels[val]))
        table = {"path": [paths[row] for row in test], "label": labels[test]}
        pd.DataFrame({**table, "predicted": predicted}).to_csv(Path(folder, "predictions.csv"))
        Path(folder, "model.pkl").write_bytes(pickle.dumps(model))
        mlflow.log_artifacts(folder)


if __name__ == "__main__":
    main()
