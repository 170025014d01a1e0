"""What a report says in words: its opening, its labels, and the context of its numbers."""

import base64
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import aeroexp
from aeroexp.report.cells import Cell, Numbers
from aeroexp.report.columns import mark
from aeroexp.report.mlflow_links import MlflowLinks
from aeroexp.store.store import Store
from aeroexp.tasks.classification.vocabulary import VOCABULARY as CLASSIFICATION
from aeroexp.tasks.drawing import contact_sheet
from aeroexp.tasks.matching.vocabulary import VOCABULARY as MATCHING

FIXED = """
import numpy as np

class Fixed:
    is_deterministic = True

    def __init__(self, sign: int = 1):
        self.sign = sign

    def fit(self, images, labels):
        self.classes_ = np.array(["red", "green"])

    def decision_function(self, images):
        return self.sign * np.array([image.mean((0, 1))[:2] for image in images])

    def predict(self, images):
        return self.classes_[self.decision_function(images).argmax(1)]

def by_method(runs):
    import pandas as pd
    return pd.DataFrame({run.method: [1.5] for run in runs})
"""
BASE = """
seeds: [0]
methods:
  right: {method: fixed, label: Right, developed_on: [image_folder]}
  wrong: {method: fixed, method.sign: -1, label: Wrong}
variants:
  twin: {method: fixed, label: Twin}
datasets:
  colours:
    {dataset: image_folder, dataset.root: images, dataset.copy_threshold: null,
     dataset.test_fraction: 0.6, label: Colours}
"""
BLUR = """
overrides: {augmentation: corruptions, augmentation.size: 24, augmentation.copies: 1,
  augmentation.occlusion: [4], augmentation.conditions: %s,
  augmentation.validation_conditions: [clean]}
figures: {f: {plot: bars, y: accuracy, interval: none}}
"""


@pytest.fixture
def report(own):
    Path("fixed.py").write_text(FIXED)
    Path("conf/method/fixed.yaml").write_text("_target_: fixed.Fixed\nsign: 1\n")

    def of(text):
        Path("study.yaml").write_text(BASE + text)
        return aeroexp.reproduce("study.yaml")

    return of


def test_the_opening_follows_the_results(report):
    made = report("proposed: wrong")
    right, wrong = (f"{value:.3f}" for value in made.frames["table1"]["Accuracy"])
    assert made.summary.standings == [
        f"Colours: Wrong is last of 2 in accuracy, with {wrong}. "
        f"The best is Right, with {right}†, and the gap is clear."
    ]
    assert made.summary.caveats[0].startswith("†")
    tested = made.results.runs["right", "colours"][0].predictions["unit"].nunique()
    assert f"2 methods, tested on {tested} independent images" in made.summary.measured[0]
    [standing] = report(
        "proposed: right\ntables: {t: {methods: [wrong, twin, right]}}"
    ).summary.standings
    assert standing == f"Colours: Right is first of 3 in accuracy, with {right}†, tied with Twin."
    [standing] = report("proposed: right\noverrides: {dataset.limit: 4}").summary.standings
    assert standing.endswith("but these runs cannot confirm the gap.")


def test_a_verdict_has_its_reason_and_the_main_claims_are_not_picked_by_it(report):
    lead = "accuracy(%s, colours) - accuracy(right, colours)"
    made = report(
        "claims:\n"
        "  sane: {text: T, measure: 'accuracy(right, colours)', above: -1}\n"
        f"  tie: {{text: T, measure: '{lead % 'twin'}', above: 0}}\n"
        f"  lost: {{text: T, measure: '{lead % 'wrong'}', above: 0, main: true}}\n"
    )
    assert made.claims["tie"].reason.startswith("a tie")
    assert made.claims["lost"].reason.startswith("the whole interval is below")
    assert made.summary.main_claims == ["lost"]
    assert made.summary.verdicts == "Of 3 claims, 1 holds, 1 fails and 1 is inconclusive."


def test_a_score_says_which_conditions_it_is_under(report):
    made = report(BLUR % "[blur_3]")
    assert made.tables["table1"].header[1] == "Blur 3 px: Accuracy"
    assert made.plots["f"].panels[0].y_label == "Accuracy, blur 3 px"
    made = report(BLUR % "[clean, blur_3, gaussian_08]")
    note = "Scores are means over 2 conditions: blur 3 px, Gaussian noise 0.08."
    for file in ("tables/table1.csv", "figures/f.csv"):
        assert note in pd.read_csv(made.folder / file)["notes"][0]


def test_the_mark_for_development_data_reaches_every_kind_of_table(report):
    made = report("tables: {t: {}, d: {draw: fixed.by_method}, p: {paired: true}}")
    rows = pd.read_csv(made.folder / "tables/t.csv")
    assert rows["Accuracy developed on this data"].tolist() == [True, False]
    assert list(pd.read_csv(made.folder / "tables/d.csv"))[:2] == ["Right†", "Wrong"]
    assert made.tables["p"].rows[1][1].text.endswith("†")
    assert "chosen on: Right." in made.pictures["worst_cases"].notes[0]


def test_an_edit_to_the_opening_or_to_a_download_fails_verification(report, cli):
    report("proposed: wrong")
    cli("bundle", "study")
    shutil.unpack_archive("study.bundle.zip", "bundle")
    page = (path := Path("bundle/report/index.html")).read_text()
    assert '"mlflow": null' in page
    table = base64.b64encode(Path("bundle/report/tables/table1.csv").read_bytes()).decode()
    for old, new in (("is last of", "is first of"), (table, "AAAA")):
        path.write_text(page.replace(old, new))
        assert "numbers: index.html" in cli("verify", "bundle", "--trust")[1]


def test_the_index_lists_old_reports_and_leaves_the_users_files_alone(report):
    for name, content in {"old": {"experiment": {"name": "Earlier"}}, "other": []}.items():
        (folder := Path("reports", name)).mkdir(parents=True)
        (folder / "results.json").write_text(json.dumps(content))
        (folder / "index.html").touch()
    report("")
    index = Path("reports/index.html")
    assert [f'"{name}/index.html"' in index.read_text() for name in ("old", "other", "study")] == [
        *(True, False, True)
    ]
    index.write_text("mine")
    report("")
    assert index.read_text() == "mine"


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("proposed: rihgt", "Did you mean 'right'"),
        ("main_figure: f", "no figure 'f'"),
        ("tables: {t: {draw: fixed.by_method, rules_after: [x]}}", "there is no row 'x'"),
    ],
)
def test_a_name_that_leads_nowhere_is_refused(report, change, expected):
    with pytest.raises(aeroexp.UserError, match=expected):
        report(change)


def test_a_page_never_holds_a_servers_password():
    links = MlflowLinks.of(Store("https://me:p@ss@mlflow.invalid/team/?token=x"), [])
    assert links.address == "https://mlflow.invalid/team"


@pytest.mark.parametrize(
    ("means", "marks"), [([0.9, 0.9, 0.5], "bb-"), ([0.9, 0.5, 0.5001, 0.1], "bss-")]
)
def test_a_tie_for_first_leaves_no_second(means, marks):
    cells = [Cell(mean=mean) for mean in means]
    mark(cells, cells, "top_two", True, Numbers(2))
    assert "".join("b" if c.best else "s" if c.second else "-" for c in cells) == marks


def test_only_our_own_corruptions_get_our_units():
    def label(target):
        return CLASSIFICATION.condition("blur_15", {"augmentation": {"_target_": target}}).label

    assert label("aeroexp.tasks.classification.augmentation.Corruptions") == "Blur 15 px"
    assert label("aeroexp.tasks.corruption.CustomCorruption") == "Blur 15"


def test_a_folder_is_not_taken_for_a_frame():
    assert MATCHING.item("day/12#0", "day") == "day, frame 13, patch 1"
    assert MATCHING.item("day/12#0", "day/12") == "day/12, patch 1"


def test_a_long_caption_is_wrapped_and_stays_over_its_picture():
    caption = "Structure correlation with every refinement, on a scene with a long name"
    figure = contact_sheet([(caption, np.eye(2))] * 2)
    first, second = (axes.title for axes in figure.axes)
    assert first.get_text().split() == caption.split()
    assert not first.get_window_extent().overlaps(second.get_window_extent())
