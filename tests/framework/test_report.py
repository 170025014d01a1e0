import csv
import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import aeroexp
from aeroexp.commands.session import Session
from aeroexp.report import experiment_files
from aeroexp.store.store import Store

AWKWARD = ["<b>", "a_b & 50%", "=1+1", "F/A-18 [$x$] #1 ~ \\ {"]
STUDY = """
title: <script>alert(1)</script>
paper: A paper
seeds: [0, 1]
methods:
  fair: {method: quick}
  blind: {method: quick, method.weight: 100.0}
datasets:
  colours: {dataset: image_folder, dataset.root: images, dataset.copy_threshold: null}
tables:
  scores: {title: Scores, metrics: [accuracy, map]}
  times: {title: Times, metrics: [fit_seconds], relative_to: fair}
figures:
  matrix: {title: Confusion, draw: aeroexp.tasks.classification.figures.confusion_matrix}
claims:
  sane: {text: Above nothing, measure: "map(fair, colours)", above: -1}
  absurd: {text: Above everything, measure: "map(fair, colours)", above: 2}
  theirs: {text: Absolute, measure: "map(fair, colours)", above: -1, needs: [data]}
presets:
  demo: {}
  short: {seeds: [0], methods: {blind: null}}
"""


@pytest.fixture
def study(own):
    Path("experiments").mkdir()
    Path("experiments/study.yaml").write_text(STUDY)


def test_a_report_has_every_file_and_leads_back_to_its_runs(study, cli, statuses):
    status, output = cli("reproduce", "study")
    assert status == 0
    assert "Scores" in output
    assert "reports/study/index.html" in output
    folder = Path("reports/study")
    written = {str(path.relative_to(folder)) for path in folder.rglob("*.*")}
    assert written >= {
        f"tables/{t}.{kind}" for t in ("scores", "times") for kind in ("md", "csv", "tex")
    }
    assert written >= {
        f"figures/{f}.{k}" for f in ("matrix", "worst_cases") for k in ("png", "pdf")
    }

    results = json.loads((folder / "results.json").read_text())
    cell = results["tables"]["scores"]["rows"][0][2]
    logged = pd.Series([Store().client.get_run(i).data.metrics["map"] for i in cell["run_ids"]])
    assert cell["text"] == f"{logged.mean():.3f} ± {logged.std():.3f} (n=2)"
    verdicts = [claim["verdict"] for claim in results["claims"].values()]
    assert verdicts == ["holds", "fails", "not comparable"]
    assert "not the paper's data" in (folder / "tables/scores.md").read_text()
    page = (folder / "index.html").read_text()
    assert "<script>alert" not in page
    assert page.count('src="data:image/png') == page.count("src=") == 2

    report = aeroexp.reproduce("study")
    assert statuses() == ["FINISHED"] * 5  # four runs and the report, none of them twice
    tags = Store().client.get_run(report.run_id).data.tags
    assert set(tags["run_ids"].split()) == {run["run_id"] for run in results["runs"]}


@pytest.mark.parametrize(("items", "verdict"), [(32, "holds"), (64, "not comparable")])
def test_a_subset_is_not_the_papers_data(study, items, verdict):
    Path("whole.yaml").write_text(STUDY.replace("null}", f"null, paper_items: {items}}}", 1))
    assert aeroexp.reproduce("whole.yaml").claims["theirs"].verdict == verdict


def test_a_failed_run_writes_no_report_and_holds_up_no_other_experiment(study, cli, monkeypatch):
    Path("broken.yaml").write_text(STUDY.replace("method.weight: 100.0", "method.fault: raise"))
    both = {"broken": Path("broken.yaml"), "study": Path("experiments/study.yaml")}
    monkeypatch.setattr(experiment_files, "built_in", lambda: both)
    status, output = cli("reproduce", "all", "seeds=[0]")
    assert (status, "the method broke" in output) == (1, True)
    assert {path.name for path in Path("reports").iterdir()} == {"study", "index.html"}


@pytest.mark.parametrize(
    ("method", "verdict"),
    [
        ("{method: kmeans}", "inconclusive"),
        ("{method: quick}", "inconclusive"),
        ("{method: forest}", "inconclusive"),
        ("{method: neighbours}", "holds"),
        ("{method: svm, method.features: hog}", "holds"),
        ("{method: neighbours, augmentation: corruptions, augmentation.copies: 1}", "inconclusive"),
    ],
)
def test_one_seed_settles_a_claim_only_if_the_fit_is_known_not_to_be_random(study, method, verdict):
    Path("conf/method/forest.yaml").write_text("_target_: sklearn.ensemble.RandomForestClassifier")
    Path("conf/method/neighbours.yaml").write_text(
        "_target_: sklearn.neighbors.KNeighborsClassifier"
    )
    Path("one.yaml").write_text(f"extends: study\nfigures: null\nmethods: {{fair: {method}}}\n")
    finding = aeroexp.reproduce("one.yaml", preset="short").claims["sane"]
    assert (finding.verdict, "one seed" in finding.reason) == (verdict, verdict != "holds")


def test_a_row_with_fewer_seeds_is_compared_on_the_splits_that_it_has(study):
    Path("fewer.yaml").write_text(
        "extends: study\nmethods: {blind: {method: quick, method.weight: 0.001, seeds: [0]}}\n"
        "claims: {c: {text: T, measure: 'map(fair, colours) - map(blind, colours)', above: 0}}\n"
    )
    report = aeroexp.reproduce("fewer.yaml", ["seeds=[0,1,2]"])
    fair, blind = ([r.metrics["map"] for r in runs] for runs in report.results.runs.values())
    assert np.mean(fair) != fair[0]
    assert report.claims["c"].value == pytest.approx(fair[0] - blind[0])
    assert "on the splits that they share" in " ".join(report.tables["scores"].notes)


def test_a_learning_curve_on_generated_data_is_like_for_like(project):
    Path("curve.yaml").write_text(
        "seeds: [0]\ndatasets: {spacecraft_synthetic: {dataset.test_per_class: 2}}\nmethods:\n"
        "  few: {method: kmeans, dataset.train_per_class: 2}\n"
        "  more: {method: kmeans, dataset.train_per_class: 4}\n"
    )
    [note] = aeroexp.reproduce("curve.yaml").tables["table1"].data
    assert re.search(r"For few: .*\(10 train.*For more: .*\(20 train", note)


def test_times_taken_under_contention_stay_out_until_retimed(study):
    def times(*overrides, **options):
        table = aeroexp.reproduce("study", ["seeds=[0]", *overrides], **options).tables["times"]
        return [row[1].mean for row in table.rows], " ".join(table.notes)

    values, notes = times("hydra/launcher=joblib")
    assert values == [None, None]
    assert "--retime" in notes
    values, notes = times(retime=True)
    assert all(value > 0 for value in values)
    assert "--retime" not in notes


def test_labels_stay_text_in_every_format_and_the_latex_compiles(study):
    rows = "".join(
        f"  m{i}: {{method: quick, label: '{text}'}}\n" for i, text in enumerate(AWKWARD)
    )
    Path("mine.yaml").write_text(f"extends: study\nmethods:\n{rows}")
    shutil.move("images/red", "images/<b> $a_b & 50%$")
    aeroexp.reproduce("mine.yaml", preset="short")
    folder = Path("reports/mine")
    page = (folder / "index.html").read_text()
    assert all(html.escape(text) in page for text in AWKWARD)
    assert "<b>" not in page
    with (folder / "tables/scores.csv").open() as file:
        assert [row[0] for row in csv.reader(file)][2:] == [*AWKWARD[:2], "'=1+1", AWKWARD[3]]
    assert r"| \<b\> |" in (folder / "tables/scores.md").read_text()
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    body = "".join(rf"\input{{{path}}}" for path in folder.glob("tables/*.tex"))
    preamble = r"\documentclass{article}\usepackage{booktabs}"
    Path("paper.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}")
    compiled = subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], capture_output=True)
    assert compiled.returncode == 0, compiled.stdout.decode()


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("tabels: {}", "tabels: no such key"),
        ("methods: {mine: }", "Write `mine: {}`"),
        ("methods: {mine: {}}", "no method 'mine'"),
        ("methods: [a]", "each section must be a mapping"),
        ("tables: {t: {title: T, datasets: [colour]}}", "Did you mean 'colours'?"),
        ("tables: {t: {title: T, metrics: [acuracy]}}", "Did you mean 'accuracy'?"),
        ("tables: {../t: {title: T}}", "tables.../t"),
        ("claims: {c: {text: T, measure: 'map(fair, colours)'}}", "give one of above"),
        ("figures: {f: {title: F, draw: no.such}}", "Cannot import no.such"),
        ("seeds: [", "not valid YAML"),
        ("methods: {fair: {method: quick, seed: 5}}", "an entry runs the experiment's seeds"),
        ("methods: {fair: {method: quick, seeds: [5]}}", "an entry runs the experiment's seeds"),
        ("tables: {t: {title: T, options: {a: 1}}}", "t.options: it has no effect"),
        ("methods: {fair: {method: quick, dataset.split_seed: 7}}", "on different items"),
        ("methods: {fair: {method: quick, dataset.test_fraction: 0.4}}", "on different items"),
        ("methods: {fair: {method: quick, augmentation: corruptions}}", "different conditions"),
    ],
)
def test_a_bad_experiment_file_is_refused_before_any_work(study, cli, change, expected):
    Path("bad.yaml").write_text(f"extends: study\n{change}\n")
    status, output = cli("reproduce", "bad.yaml")
    assert status == 1
    assert expected in output
    assert not Path("fits.log").exists()


def test_an_override_goes_to_the_runs_that_have_the_key(study, cli):
    Path("more.yaml").write_text("extends: study\nmethods: {svm: {}}\n")
    _, output = cli("reproduce", "more.yaml", "--dry-run", "method.C=3", "preset=short")
    assert "svm C=3 on" in output
    assert "quick on" in output
    assert "no setting 'method.Cee'" in cli("reproduce", "more.yaml", "method.Cee=3")[1]


@pytest.mark.parametrize("preset", ["demo", "public", "paper"])
@pytest.mark.parametrize("name", experiment_files.built_in())
def test_every_shipped_experiment_is_valid(project, name, preset):
    loaded = experiment_files.load(name, preset)
    choices = Session([]).catalogue.choices("method")
    assert {loaded.method(m).overrides.get("method", m) for m, _ in loaded.pairs()} <= set(choices)
    assert loaded.claims


def test_an_extension_reaches_the_tables_that_name_their_rows(project):
    Path("mine.yaml").write_text(
        "extends: sea_tracking\nmethods: {mine: {}}\n"
        "datasets: {sea: {dataset: harbour}, extra: {dataset: lake}}\n"
    )
    loaded = experiment_files.load("mine.yaml")
    assert all("mine" in loaded.methods_of(table) for table in loaded.tables.values())
    assert loaded.overrides_of(("mine", "shake"))["dataset"] == "harbour"
    assert ("kcf", "extra") in loaded.pairs()


def test_a_setting_is_chosen_on_validation_for_each_dataset(own, cli):
    Path("study.yaml").write_text(
        "seeds: [0, 1]\n"
        "methods: {quick: {choose: {method.weight: [1000.0, 1.0]}, choose_by: val/map}}\n"
        "datasets: {image_folder: {dataset.root: images, dataset.copy_threshold: null, "
        "dataset.val_fraction: 0}}"
    )
    assert "2 to run" in cli("reproduce", "study.yaml", "--dry-run")[1]
    report = aeroexp.reproduce("study.yaml")
    trials = aeroexp.sweep([*own, "dataset.val_fraction=0.15", "method.weight=1000.0,1.0"])
    assert all(trial.cached for trial in trials)
    best = max(trials, key=lambda trial: trial.metrics["val/map"]).record.summary.config["method"]
    runs = report.results.runs["quick", "image_folder"]
    assert [(r.config["method"], r.config["dataset"]["val_fraction"]) for r in runs] == [
        (best, 0)
    ] * 2
    assert f"Chosen on validation: weight = {best['weight']} for quick" in report.page()
    fixed = aeroexp.reproduce("study.yaml", ["method.weight=7"])
    assert fixed.results.runs["quick", "image_folder"][0].config["method"]["weight"] == 7
