"""The peer of a sweep: Hydra, scikit-learn and MLflow, joined as people usually join them.

It borrows aeroexp's features and buckets, so the work is the same, but each job starts from the
files and solves its SVMs with LinearSVC.
"""

from dataclasses import dataclass
from pathlib import Path

import hydra
import mlflow
import numpy as np
from hydra.core.config_store import ConfigStore
from sklearn.model_selection import train_test_split
from sklearn.svm import LinearSVC

from aeroexp.io.images import read_image
from aeroexp.tasks.classification.images import Images
from aeroexp.tasks.classification.methods.features import features_named
from aeroexp.tasks.classification.methods.ssim_buckets import SsimBuckets


@dataclass
class Config:
    root: str = ""
    features: str = "hog"
    buckets: int = 1
    C: float = 1.0
    seed: int = 0


ConfigStore.instance().store("config", Config)


@hydra.main(version_base=None, config_name="config")
def main(config: Config) -> None:
    paths = [p for p in sorted(Path(config.root).rglob("*.jpg")) if "BACKGROUND" not in str(p)]
    labels = np.array([path.parent.name for path in paths])
    images = Images.of([read_image(path) for path in paths])
    rows = np.arange(len(paths))
    train, test = train_test_split(rows, test_size=0.5, stratify=labels, random_state=config.seed)
    vectors = features_named(config.features).fit(images[train], config.seed).transform(images)
    members = np.zeros(len(paths), int)
    if config.buckets > 1:
        buckets = SsimBuckets(config.buckets, seed=config.seed)
        members[train], members[test] = buckets.cluster(images[train]), buckets.assign(images[test])
    correct = 0
    for bucket in np.unique(members[test]):
        fit, held = train[members[train] == bucket], test[members[test] == bucket]
        machine = LinearSVC(C=config.C).fit(vectors[fit], labels[fit])
        correct += (machine.predict(vectors[held]) == labels[held]).sum()
    mlflow.set_tracking_uri("sqlite:///plain.db")
    with mlflow.start_run():
        mlflow.log_params(dict(config))
        mlflow.log_metric("accuracy", correct / len(test))


if __name__ == "__main__":
    main()
