import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aeroexp.report.claims import judge
from aeroexp.report.experiment import Claim
from aeroexp.report.expression import Expression, Term
from aeroexp.report.statistics import Estimate, Resampling, estimate
from aeroexp.tasks.metrics import column_quantile, unweighted, weighted_mean


@pytest.mark.parametrize(
    ("units", "seeds", "unit_spread", "seed_spread", "noise"),
    [
        (200, 3, 1.0, 0.0, 0.2),  # the test set decides
        (200, 3, 0.1, 0.5, 0.2),  # the seed decides
        (50, 3, 1.0, 0.2, 1.0),  # all three count
        (8, 3, 1.0, 0.1, 0.3),  # a few videos
        (8, 1, 1.0, 0.0, 0.0),  # and a deterministic method
    ],
)
def test_intervals_cover_the_truth_about_95_times_in_100(
    units, seeds, unit_spread, seed_spread, noise
):
    rng = np.random.default_rng(0)
    weights = Resampling(range(units), draws=400)(np.arange(units)).T / units
    covered = []
    for _ in range(1000):
        scores = rng.normal(0, unit_spread, units) + rng.normal(0, seed_spread, (seeds, 1))
        scores += rng.normal(0, noise, (seeds, units))
        found = estimate(lambda terms: terms["x"], {"x": scores @ weights}, units)
        covered.append(found.low <= 0 <= found.high)
    assert 0.93 <= np.mean(covered) <= 0.98


def test_pairing_cancels_what_the_methods_share():
    rng = np.random.default_rng(0)
    weights = Resampling(range(40))(np.arange(40)).T / 40
    shared = rng.normal(0, 1, (3, 40))
    terms = {"a": (shared + 0.1 + rng.normal(0, 0.01, (3, 40))) @ weights, "b": shared @ weights}
    alone = estimate(lambda values: values["a"], terms, 40)
    paired = estimate(lambda values: values["a"] - values["b"], terms, 40)
    assert 0.09 < paired.low < 0.1 < paired.high < 0.11
    assert alone.high - alone.low > 0.3


def test_a_value_of_the_whole_run_gets_students_interval():
    found = estimate(lambda values: values["t"], {"t": np.array([[1.0], [2.0], [3.0]])}, None)
    assert (found.low, found.high) == pytest.approx((2 - 2.4841, 2 + 2.4841), abs=1e-4)


@pytest.mark.parametrize(
    ("bound", "low", "high", "units", "verdict"),
    [
        ({"above": 0}, 0.1, 0.2, 50, "holds"),
        ({"above": 0}, -0.2, -0.1, 50, "fails"),
        ({"above": 0}, -0.1, 0.1, 50, "inconclusive"),
        ({"above": 0}, 0.1, 0.2, 3, "inconclusive"),
        ({"above": 0}, 0.0, 0.0, 50, "fails"),
        ({"at_least": 0}, 0.0, 0.0, 50, "holds"),
        ({"below": 1}, np.nan, np.nan, None, "inconclusive"),
        ({"near": 0.5, "tolerance": 0.1}, 0.45, 0.55, 50, "holds"),
        ({"near": 0.5, "tolerance": 0.1}, 0.45, 0.65, 50, "inconclusive"),
        ({"near": 0.5, "tolerance": 0.1}, 0.61, 0.65, 50, "fails"),
    ],
)
def test_verdicts(bound, low, high, units, verdict):
    claim = Claim(text="", measure="map(a, b)", **bound)
    assert judge(claim, Estimate((low + high) / 2, low, high, 3, units))[0] == verdict


def test_expressions_do_arithmetic_and_nothing_else():
    expression = Expression("min(map(a, d), 2 * -map('b-1', d, blur_15)) / mean(1, 3)")
    assert expression.terms == [Term("map", "a", "d"), Term("map", "b-1", "d", "blur_15")]
    assert expression(dict(zip(expression.terms, [np.ones(1), np.ones(1)], strict=True))) == -1
    for text in ["__import__('os').getcwd()", "map(a, d).real", "1 + 1", "map(a, d) +"]:
        with pytest.raises(ValueError, match=r"METRIC|cannot read"):
            Expression(text)


@given(st.lists(st.tuples(st.floats(0, 100), st.integers(0, 4)), min_size=1), st.floats(0.01, 1))
def test_a_units_weight_is_the_same_as_repeating_its_rows(rows, q):
    frame = pd.DataFrame(rows, columns=["value", "unit"])
    repeated = frame.loc[frame.index.repeat(frame["unit"] + 1)]

    def weigh(units):
        return units[None].astype(float) + 1

    mean = weighted_mean(frame["value"], frame["unit"], weigh)
    assert mean == pytest.approx(repeated["value"].mean())
    assert column_quantile("value", q, frame, weigh) == column_quantile(
        "value", q, repeated, unweighted
    )
    assert column_quantile("value", 0.5, frame, unweighted) == np.quantile(
        frame["value"], 0.5, method="inverted_cdf"
    )
