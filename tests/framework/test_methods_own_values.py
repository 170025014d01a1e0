"""What a user's method says must not replace, or contradict, what aeroexp measures."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

import aeroexp
from aeroexp.tasks.classification.scoring import require_consistent
from aeroexp.tasks.contracts import is_deterministic
from aeroexp.tasks.tracking import trackers
from aeroexp.tasks.tracking.methods.kcf import Kcf


def test_a_methods_numbers_never_replace_a_metric_or_a_column(own):
    hooks = """
    def scalars(self): return {"accuracy": 0.123, "val/map": 0.456, "depth": 3}
    def diagnose(self, images, labels): return {"latency_ms": np.full(len(images), -1.0)}
"""
    Path("quick.py").write_text(Path("quick.py").read_text() + hooks)
    run = aeroexp.run(own)
    rows, metrics = run.predictions, run.metrics
    assert metrics["accuracy"] == (rows["label"] == rows["predicted"]).mean()
    assert [metrics[name] for name in ("method/accuracy", "method/val/map", "depth")] == [
        0.123,
        0.456,
        3,
    ]
    assert metrics["latency_ms_p50"] > 0 and (rows["method/latency_ms"] == -1).all()


def test_validation_map_is_over_all_validation_images(own):
    corrupted = [
        "augmentation=corruptions",
        "augmentation.conditions=[clean]",
        "augmentation.copies=1",
    ]
    run = aeroexp.run([*own, *corrupted, "dataset.val_fraction=0.8", "method.weight=0.001"])
    rows = run.record.table("val_predictions.parquet")
    each = [
        average_precision_score(rows["label"] == c, rows[f"score/{c}"]) for c in ("red", "green")
    ]
    assert rows["condition"].nunique() == 12
    assert run.metrics["val/map"] == pytest.approx(np.mean(each))
    assert not [name for name in run.metrics if name.startswith("val/map/")]


class Classifier:
    classes_ = np.array(list("abcdef"))


SCORES = np.random.default_rng(0).random((60, 6))


@pytest.mark.parametrize("shown", [SCORES[:, ::-1], SCORES[:, [1, 0, 2, 3, 4, 5]], -SCORES])
def test_scores_in_another_order_than_the_classes_are_refused(shown):
    with pytest.raises(aeroexp.UserError, match="order of `classes_`"):
        require_consistent(Classifier(), Classifier.classes_[SCORES.argmax(axis=1)], shown)


@pytest.mark.parametrize("costs", [[0] * 6, [0.5, 0, 0, 0, 0, -0.5], [9, 0, 0, 0, 0, 0]])
def test_a_method_may_move_its_thresholds(costs):
    answers = Classifier.classes_[(SCORES + costs).argmax(axis=1)]
    assert require_consistent(Classifier(), answers, SCORES) is None


def test_a_trackers_fit_is_refused_by_name():
    class Learner(Kcf):
        def fit(self, sequences): ...

    with pytest.raises(aeroexp.UserError, match="Learner has a `fit`"):
        trackers.adopt(Learner())


def test_a_tracker_is_random_unless_its_own_class_says_otherwise():
    from got10k.trackers import IdentityTracker

    class Jittery(Kcf): ...

    class Steady(Kcf):
        is_deterministic = True

    random = IdentityTracker()
    random.is_deterministic = False
    methods = [Kcf(), Steady(), IdentityTracker(), Jittery(), random]
    assert [is_deterministic(trackers.adopt(m)) for m in methods] == [True] * 3 + [False] * 2
