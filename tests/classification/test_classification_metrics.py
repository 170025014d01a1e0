import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, average_precision_score, balanced_accuracy_score

from aeroexp.tasks.classification.figures import confusion
from aeroexp.tasks.classification.metrics import METRICS, average_precision
from aeroexp.tasks.metrics import unweighted

# Score (with many ties), whether positive, weight.
ROWS = st.lists(
    st.tuples(st.integers(0, 5), st.booleans(), st.integers(0, 3)), min_size=1, max_size=30
)


def voc_ap(scores, positive):
    points = [(positive[scores >= s].mean(), positive[scores >= s].sum()) for s in set(scores)]
    return np.mean(
        [max(p for p, hit in points if 10 * hit >= t * positive.sum()) for t in range(11)]
    )


@pytest.mark.parametrize(
    ("eleven_point", "reference"),
    [(False, lambda s, p: average_precision_score(p, s)), (True, voc_ap)],
)
@given(rows=ROWS)
def test_weighted_ap_is_the_ap_of_the_repeated_rows(eleven_point, reference, rows):
    scores, positive, weights = map(np.array, zip(*rows, strict=True))
    draws = np.column_stack([np.ones(len(rows), int), weights])
    found = average_precision(
        scores, positive, np.arange(len(rows)), draws.astype(float), eleven_point
    )
    for value, times in zip(found, draws.T, strict=True):
        if positive[times > 0].any():
            assert value == pytest.approx(reference(scores.repeat(times), positive.repeat(times)))
        else:
            assert np.isnan(value)


def multi_label(variant):
    return pd.DataFrame(
        {
            "unit": list("uvwxyz"),
            "predicted": ["cat"] * 5 + ["dog"],
            "ap_variant": variant,
            "score/cat": [0.9, 0.8, 0.7, 0.6, 0.5, 0.4],
            "truth/cat": [1, -1, 0, 1, 0, 1],
            "score/dog": 0.45,
            "truth/dog": 0,
        }
    )


def test_worked_example_with_a_difficult_image_and_an_absent_class():
    # Without the difficult image the ranking is + - + - +: precisions 1, 2/3 and 3/5.
    def value(metric, variant="11-point"):
        return METRICS[metric].compute(multi_label(variant), unweighted)[0]

    assert value("map") == pytest.approx((4 * 1 + 3 * 2 / 3 + 4 * 3 / 5) / 11)
    assert value("map", "all-point") == pytest.approx((1 + 2 / 3 + 3 / 5) / 3)
    assert value("accuracy") == pytest.approx(2 / 5)
    assert confusion(multi_label("11-point")).loc["cat"].tolist() == pytest.approx([2 / 3, 1 / 3])


def test_metrics_weigh_rows_by_unit_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    classes, scores = np.array(["F/A-18", "a_b & 50%", "=1+1"]), rng.random((90, 3))
    labels, units = rng.choice(classes, 90, p=[0.6, 0.3, 0.1]), rng.integers(40, size=90)
    table = pd.DataFrame(scores, columns=[f"score/{name}" for name in classes]).assign(
        label=labels, predicted=classes[scores.argmax(axis=1)], unit=units, ap_variant="all-point"
    )
    draws = rng.integers(1, 4, (3, 40)).astype(float)
    found = {
        name: metric.compute(table, lambda u, _: draws[:, u]) for name, metric in METRICS.items()
    }
    for draw, weights in enumerate(draws[:, units]):
        expected = {
            "accuracy": accuracy_score(labels, table["predicted"], sample_weight=weights),
            "balanced_accuracy": balanced_accuracy_score(
                labels, table["predicted"], sample_weight=weights
            ),
            "map": average_precision_score(
                labels[:, None] == classes, scores, sample_weight=weights
            ),
        }
        assert {name: values[draw] for name, values in found.items()} == pytest.approx(expected)
