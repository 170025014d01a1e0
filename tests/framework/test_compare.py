import statistics

import pytest

import aeroexp
from aeroexp.commands.compare import compare


def test_a_sweep_becomes_a_table_with_paired_intervals_and_selection_on_validation(own, cli):
    sweep = [*own, "method.weight=0.01,1.0,100.0", "seed=0,1,2"]
    runs = aeroexp.sweep(sweep)

    def means(metric):
        return [statistics.mean(r.metrics[metric] for r in runs[i : i + 3]) for i in (0, 3, 6)]

    labels = ["quick weight=0.01", "quick weight=1", "quick weight=100"]
    tables = compare(metrics=["map"]).tables
    assert [row[0].text for row in tables["table1"].rows] == labels
    assert [row[1].mean for row in tables["table1"].rows] == pytest.approx(means("map"))
    differences = [row[1] for row in tables["table1_paired"].rows if row[1].interval]
    expected = [mean - max(means("map")) for mean in means("map") if mean < max(means("map"))]
    assert [cell.mean for cell in differences] == pytest.approx(expected)
    assert all(cell.interval[0] < cell.mean < cell.interval[1] for cell in differences)

    best = means("val/map").index(max(means("val/map")))
    [row] = compare(sweep, select="val/map", metrics=["map"]).tables["table1"].rows
    assert (row[0].text, row[1].mean) == (labels[best], pytest.approx(means("map")[best]))
    assert "never chosen on test" in cli("compare", "--select", "map")[1]
    assert "(n=1)" in cli("compare", runs[0].run_id[:8], runs[3].run_id)[1]
    assert "weight=100" not in cli("compare", "--where", "params.method.weight != '100.0'")[1]


@pytest.mark.parametrize(
    ("sweep", "reason"),
    [("dataset.split_seed=1,2", "splits"), ("augmentation=none,corruptions", "conditions")],
)
def test_it_refuses_to_mix(own, cli, sweep, reason):
    aeroexp.sweep([*own, sweep])
    status, output = cli("compare")
    assert status == 1
    assert f"different {reason}" in output
