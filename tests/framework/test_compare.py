import statistics
from pathlib import Path

import numpy as np
import pytest

import aeroexp
from aeroexp.commands.compare import compare
from aeroexp.io.images import write_image
from aeroexp.runner.selection import validation_score
from aeroexp.store.store import Store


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

    best = np.argmax(np.round(means("val/map"), 9))
    [row] = compare(sweep, select="val/map", metrics=["map"]).tables["table1"].rows
    assert (row[0].text, row[1].mean) == (labels[best], pytest.approx(means("map")[best]))
    assert "never chosen on test" in cli("compare", "--select", "map")[1]
    assert "One seed." in cli("compare", runs[0].run_id[:8], runs[3].run_id)[1]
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


def test_runs_on_other_folders_get_tables_of_their_own(own):
    rng = np.random.default_rng(1)
    for name in (f"{label}/{number}" for label in ("red", "green") for number in range(16)):
        write_image(Path(f"noise/{name}.png"), rng.integers(256, size=(24, 24, 3), dtype="u1"))
    runs = aeroexp.sweep([*own, "dataset.root=images,noise", "seed=0,1"])
    tables = compare(metrics=["map"]).tables.values()
    assert [table.title.split()[-1] for table in tables] == ["images", "noise"]
    for table, its in zip(tables, (runs[:2], runs[2:]), strict=True):
        assert table.rows[0][1].run_ids == [run.run_id for run in its]


def test_a_deleted_run_enters_no_table_and_no_bundle(own, cli):
    deleted, kept = aeroexp.sweep([*own, "seed=0,1"])
    compare()
    Store().client.delete_run(deleted.run_id)
    assert "deleted" in cli("bundle", "compare")[1]
    assert "deleted" in cli("compare", deleted.run_id)[1]
    assert compare().tables["table1"].run_ids == [kept.run_id]


def test_each_row_has_its_own_counts(own):
    aeroexp.sweep([*own, "dataset.val_fraction=0.15,0.7"])
    [note] = compare().tables["table1"].data
    assert "val_fraction=0.15: 32 images of 2 classes in 32 groups (22 train, 4 val, 6" in note
    assert "val_fraction=0.7: 32 images of 2 classes in 32 groups (8 train, 18 val, 6" in note


def test_2_and_2_point_0_are_one_run_only_for_a_float(own):
    first, second = aeroexp.sweep([*own, "method.weight=2,2.0"])
    assert first.run_id == second.run_id
    Path("conf/method/ridge.yaml").write_text("_target_: sklearn.linear_model.RidgeClassifier")
    aeroexp.sweep([*own, "method=ridge", "+method.alpha=2,2.0"])
    labels = [row[0].text for row in compare().tables["table1"].rows]
    assert labels == ["ridge alpha=2", "ridge alpha=2.0"]


def test_no_setting_is_chosen_on_an_item_that_another_seed_tests_on(own, cli):
    runs = aeroexp.sweep([*own, "dataset.val_fraction=0.7", "method.weight=0.001", "seed=0,1,2"])
    tested = {item for run in runs for item in run.predictions["item"]}
    rows = [run.record.table("val_predictions.parquet") for run in runs]
    assert all(tested & set(each["item"]) for each in rows)
    fair = [each[~each["item"].isin(tested)] for each in rows]
    expected = np.mean([(each["label"] == each["predicted"]).mean() for each in fair])
    records = [run.record for run in runs]
    assert validation_score(records, "val/accuracy", tested) == pytest.approx(expected)
    with pytest.raises(aeroexp.UserError, match="test items of other seeds"):
        validation_score(records, None, {item for each in rows for item in each["item"]})


def test_a_difference_on_validation_is_resampled_over_its_units(own):
    runs = aeroexp.sweep([*own, "dataset.val_fraction=0.9", "method.weight=0.001,1.0"])
    rows = compare(metrics=["val/accuracy"]).tables["table1_paired"].rows
    [cell] = [row[1] for row in rows if row[1].interval]
    assert len(runs[0].record.table("val_predictions.parquet")) == 24
    assert 0.25 < cell.interval[1] - cell.interval[0] < 0.7
