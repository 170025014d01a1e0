"""An experiment that pools the folds of a cross-validation."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

import aeroexp
from aeroexp.report.statistics import Resampling, estimate
from aeroexp.report.view import Folds, Run
from aeroexp.tasks.classification.task import Classification

STUDY = """
seeds: [1]
methods:
  fair: {method: quick}
  blind: {method: quick, method.weight: 100.0}
datasets:
  colours: {dataset: image_folder, dataset.root: images, dataset.copy_threshold: null, folds: 3}
tables:
  scores: {title: Scores, metrics: [accuracy, map, val/accuracy, fit_seconds]}
  paired: {title: Paired, paired: true}
claims:
  sane: {text: Above nothing, measure: "accuracy(fair, colours)", above: 0.01}
"""


def test_every_image_is_tested_once_and_the_interval_uses_them_all(own, cli):
    Path("study.yaml").write_text(STUDY)
    report = aeroexp.reproduce("study.yaml")
    [pooled] = report.results.runs["fair", "colours"]
    rows = pooled.predictions
    assert len(rows) == rows["item"].nunique() == 32
    configs = [fold.config for fold in pooled.parts]
    assert [(c["seed"], c["dataset"]["split_seed"]) for c in configs] == [(3, 1), (4, 1), (5, 1)]

    _, accuracy, ranking, validation, _ = report.tables["scores"].rows[0]
    assert accuracy.mean == pytest.approx((rows["label"] == rows["predicted"]).mean())
    assert (len(accuracy.run_ids), accuracy.repeats) == (3, 1)
    for cell, name in ((ranking, "map"), (validation, "val/accuracy")):
        assert cell.mean == pytest.approx(np.mean([f.metrics[name] for f in pooled.parts]))
    claim = report.claims["sane"]
    assert (claim.verdict, claim.basis) == ("holds", "32 independent images, 3 seeds")
    assert "pool 3 folds" in report.tables["scores"].data[0]
    assert cli("bundle", "study")[0] == 0
    assert cli("verify", "study.bundle.zip")[1].startswith("identical")


def test_generated_data_has_no_folds(project):
    Path("study.yaml").write_text(
        "methods: {kmeans: {}}\ndatasets: {spacecraft_synthetic: {folds: 3}}"
    )
    with pytest.raises(aeroexp.UserError, match="cannot be split into folds"):
        aeroexp.reproduce("study.yaml")


def test_the_interval_allows_for_each_trainings_luck():
    rng, task, sizes, luck = np.random.default_rng(0), Classification(), [200, 300, 500, 400], 0.4
    truth, covered = ndtr(1 / np.hypot(1, luck)), []
    resampling = Resampling(range(sum(sizes)), rng, 100)
    for _ in range(60):
        folds = []
        for units in np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1]):
            hit = rng.normal(1 + luck * rng.normal(), 1, len(units)) > 0
            rows = pd.DataFrame({"item": units, "unit": units, "condition": "clean", "hit": hit})
            folds.append(Run(SimpleNamespace(predictions=rows), "", "", task))
        pooled = Folds(folds[0].record, "", "", task, folds)
        draws = resampling.draws(pooled.metric("hit"), [pooled.trainings("hit", None)])
        found = estimate(lambda v: v["a"], {"a": draws})
        assert found.value == pytest.approx(pooled.predictions["hit"].mean())
        covered.append(found.low <= truth <= found.high)
    assert np.mean(covered) >= 0.9
