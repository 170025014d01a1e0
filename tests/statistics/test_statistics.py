import runpy
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, binomtest

from aeroexp.report.claims import evidence_needed, judge
from aeroexp.report.experiment import Claim
from aeroexp.report.expression import Expression, Term
from aeroexp.report.spans import Span
from aeroexp.report.statistics import Draws, Estimate, Resampling, estimate
from aeroexp.tasks.metrics import SHARE, Metric, column_quantile, unweighted, weighted_mean

SIMULATION = runpy.run_path(Path(__file__).with_name("simulation.py"))
ANY_NUMBER, HITS = Metric("any number"), Metric("hits", bounds=SHARE)


def means(resampling, metric, scores):
    """The draws of a mean over units, from scores (seeds, units)."""

    def mean(row, weigh):
        weights = weigh(np.arange(len(row)))
        return weights @ row / weights.sum(axis=1)

    return resampling.draws(metric, [partial(mean, row) for row in np.atleast_2d(scores)])


def interval(metric, *methods):
    resampling = Resampling(range(np.shape(methods[0])[-1]), np.random.default_rng(0))
    terms = {i: means(resampling, metric, scores) for i, scores in enumerate(methods)}
    found = estimate(lambda v: v[0] - v[1] if len(v) > 1 else v[0], terms)
    return found.low, found.high


@pytest.mark.parametrize(
    "case",
    [
        ("accuracy", 10, 0.9, False, 1),
        ("accuracy", 50, 0.99, False, 1),
        ("accuracy", 50, 0.9, True, 3),
        ("map", 10, 0.5, False, 1),
        ("map", 50, 0.9, True, 1),
        ("success_auc", 5, 0.9, False, 3),
        ("success_auc", 200, 0.5, True, 1),
    ],
)
def test_intervals_cover_the_truth_for_the_scores_that_we_have(case):
    assert (SIMULATION["coverage"](SIMULATION["Case"](*case), 200, draws=400) >= 0.93).all()


@pytest.mark.parametrize("count", [5, 10, 30, 100, 200])
def test_on_hits_and_misses_coverage_is_exact_and_the_width_near_wilsons(count):
    ends = np.array([interval(HITS, np.arange(count) < hits) for hits in range(count + 1)])
    assert ends.min() >= 0 and ends.max() <= 1
    for truth in np.linspace(0.5, 0.99, 50):
        covers = (ends[:, 0] <= truth) & (truth <= ends[:, 1])
        assert binom.pmf(np.arange(count + 1), count, truth) @ covers >= 0.93
    for hits in range(count + 1) if count >= 100 else ():
        wilson = binomtest(hits, count).proportion_ci(method="wilson")
        assert np.ptp(ends[hits]) <= 1.2 * (wilson.high - wilson.low)


def test_six_hits_and_no_miss_prove_little():
    exact = binomtest(6, 6).proportion_ci()
    assert interval(HITS, np.ones(6)) == pytest.approx((exact.low, 1), abs=0.005)
    assert interval(HITS, np.ones(6), np.ones(6)) == pytest.approx((-0.46, 0.46), abs=0.005)
    assert np.isnan(interval(ANY_NUMBER, np.ones(6))).all()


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
def test_a_metric_without_a_range_is_covered_about_95_times_in_100(
    units, seeds, unit_spread, seed_spread, noise
):
    rng = np.random.default_rng(0)
    resampling, covered = Resampling(range(units), rng, draws=400), []
    for _ in range(1000):
        scores = rng.normal(0, unit_spread, units) + rng.normal(0, seed_spread, (seeds, 1))
        scores += rng.normal(0, noise, (seeds, units))
        found = estimate(lambda terms: terms["x"], {"x": means(resampling, ANY_NUMBER, scores)})
        covered.append(found.low <= 0 <= found.high)
    assert 0.93 <= np.mean(covered) <= 0.98


def test_pairing_cancels_what_the_methods_share():
    rng = np.random.default_rng(0)
    shared = rng.normal(0, 1, (3, 40))
    ahead = shared + 0.1 + rng.normal(0, 0.01, (3, 40))
    low, high = interval(ANY_NUMBER, ahead, shared)
    assert 0.09 < low < 0.1 < high < 0.11
    assert np.ptp(interval(ANY_NUMBER, ahead)) > 0.3


def test_a_value_of_the_whole_run_gets_students_interval_within_its_range():
    for bounds, low in [((-np.inf, np.inf), 2 - 2.4841), ((0, np.inf), 0)]:
        times = Draws(np.array([[1.0], [2.0], [3.0]]), Metric("time", bounds=bounds))
        found = estimate(lambda values: values["t"], {"t": times})
        assert (found.low, found.high) == pytest.approx((low, 2 + 2.4841), abs=1e-4)


@given(st.lists(st.lists(st.integers(-9, 9), min_size=3, max_size=3), min_size=3, max_size=3))
def test_a_formula_over_spans_holds_its_value_at_any_points_inside_them(triples):
    formula = Expression(
        "abs(x(a, d) - x(b, d)) * max(x(c, d), -1) / min(x(a, d), mean(x(b, d), 2))"
    )
    low, point, high = np.sort(triples).T + 0.5
    spans = {term: Span(low[i], high[i]) for i, term in enumerate(formula.terms)}
    with np.errstate(all="ignore"):
        found = formula(spans)
    a, b, c = point
    assert found.low - 1e-9 <= abs(a - b) * max(c, -1) / min(a, (b + 2) / 2) <= found.high + 1e-9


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
    assert expression(dict.fromkeys(expression.terms, Span.exactly(1))).low == -1
    for text in ["__import__('os').getcwd()", "map(a, d).real", "1 + 1", "map(a, d) +"]:
        with pytest.raises(ValueError, match=r"METRIC|cannot read"):
            Expression(text)


@given(st.lists(st.tuples(st.floats(0, 100), st.integers(0, 4)), min_size=1), st.floats(0.01, 1))
def test_a_units_weight_is_the_same_as_repeating_its_rows(rows, q):
    frame = pd.DataFrame(rows, columns=["value", "unit"])
    repeated = frame.loc[frame.index.repeat(frame["unit"] + 1)]

    def weigh(units, sizes):
        return units[None].astype(float) + 1

    mean = weighted_mean(frame["value"], frame["unit"], weigh)
    assert mean == pytest.approx(repeated["value"].mean())
    assert column_quantile("value", q, frame, weigh) == column_quantile(
        "value", q, repeated, unweighted
    )
    assert column_quantile("value", 0.5, frame, unweighted) == np.quantile(
        frame["value"], 0.5, method="inverted_cdf"
    )


@pytest.mark.parametrize(
    ("bounds", "found", "words"),
    [
        ({"above": 0}, Estimate(0.02, -0.04, 0.09, 1, 13), "about 120 videos would"),
        ({"above": 0}, Estimate(-0.02, -0.09, 0.02, 3, 10), "about 40 videos and 12 seeds"),
        ({"near": 5, "tolerance": 2}, Estimate(6, 2, 9, 3, None), "about 27 seeds would"),
        ({"at_least": 1}, Estimate(0.3, 0, 1, 1, 11), "about 22 videos"),
        ({"above": 0}, Estimate(0.0, -0.1, 0.1, 1, 13), "even 100 times"),
    ],
)
def test_an_open_claim_says_how_much_evidence_would_settle_it(bounds, found, words):
    claim = Claim(text="", measure="accuracy(a, b)", **bounds)
    assert words in evidence_needed(claim, found, "video")
