"""The published reference results: comparing with them, and the docs that are made from them."""

from pathlib import Path

import pytest

import aeroexp
from aeroexp.report import experiment_files, reference
from aeroexp.report.reference import Reference
from scripts import results

STUDY = """
seeds: [0, 1]
methods: {fair: {method: quick}, blind: {method: quick, method.weight: 100.0}}
datasets:
  colours: {dataset: image_folder, dataset.root: images, dataset.copy_threshold: null}
tables:
  scores: {title: Scores, metrics: [accuracy, fit_seconds]}
claims:
  sane: {text: Above nothing, measure: "accuracy(fair, colours)", above: -1}
presets: {demo: {}, public: {}}
"""
PUBLISHED = [name for name in experiment_files.built_in() if Reference.published(name)]


@pytest.fixture
def published(own, monkeypatch):
    Path("experiments").mkdir()
    (path := Path("experiments/study.yaml").absolute()).write_text(STUDY)
    monkeypatch.setattr(reference, "built_in", lambda: {"study": path})
    report = aeroexp.reproduce("study", preset="public")
    assert report.agreement is None
    results.record(report)
    return Reference.published("study")


def test_a_rerun_is_set_beside_the_reference(published, cli):
    assert list(published.scores) == ["fair/colours/accuracy", "blind/colours/accuracy"]
    assert published.tables["scores"].header == ["Method", "Accuracy"]
    _, output = cli("reproduce", "study", "preset=public")
    assert "agree with the reference results: 2 of 2" in output
    assert "Verdicts that are the same: 1 of 1" in output
    assert "Beside the reference" in Path("reports/study/index.html").read_text("utf-8")
    assert "reference" not in cli("reproduce", "study")[1]

    published.scores["blind/colours/accuracy"] = reference.Score(value=-2, interval=(-3, -1))
    published.claims["sane"].verdict = "fails"
    Reference.path("study").write_text(published.model_dump_json())
    agreement = aeroexp.reproduce("study", preset="public").agreement
    assert "do not all agree with the reference results: 1 of 2" in agreement.sentences[0]
    assert [each.outcome for each in agreement.highlights] == ["DIFFERS", "DIFFERS", "the same"]


def test_scores_on_other_files_are_not_compared(published):
    min(Path("images").rglob("*.*")).unlink()
    agreement = aeroexp.reproduce("study", preset="public").agreement
    assert not agreement.comparisons and "measured on other files" in agreement.sentences[0]


@pytest.mark.parametrize("page", results.PAGES, ids=lambda page: page.name)
def test_the_docs_show_the_reference_results(page):
    text = page.read_text("utf-8")
    assert results.filled(text) == text, "Run python scripts/results.py."


def test_a_figure_that_is_edited_by_hand_is_noticed():
    text = (results.ROOT / "README.md").read_text("utf-8")
    assert results.filled(edited := text.replace("| 0.", "| 1.")) == text != edited


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_reference_has_the_claims_and_tables_of_its_experiment(name):
    experiment, stored = experiment_files.load(name, "public"), Reference.published(name)
    assert stored.tables.keys() == experiment.tables.keys()
    assert {key: (claim.text, claim.measure) for key, claim in stored.claims.items()} == {
        key: (claim.text, claim.measure) for key, claim in experiment.claims.items()
    }
