"""Sweeps, plots and table formatting, all from an experiment file."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import aeroexp
from aeroexp.commands.compare import compare
from aeroexp.report import experiment_files
from aeroexp.report.plot_drawing import figure_of

BASE = """
seeds: [0, 1]
names: {method.weight: {text: α, latex: '$\\alpha$'}}
settings: {heavy: {method.weight: 100.0}}
methods:
  fair: {method: quick, label: {text: Fair, latex: '\\textsc{Fair}'}}
  blind: {like: [fair, heavy], label: 100% & blind}
variants:
  swept: {like: fair, sweep: {method.weight: [0.01, 1.0, 100.0]}}
datasets:
  colours: {dataset: image_folder, dataset.root: images, dataset.copy_threshold: null}
"""
DRAW = """
import pandas as pd

def table(runs):
    columns = pd.MultiIndex.from_tuples([("Day", "hits"), ("Day", "error"), ("Night", "hits")])
    return pd.DataFrame([[62.0, 0.5, 1.25], [85.4, 0.25, None]], ["a", "b"], columns)

def repeated(runs):
    return pd.DataFrame({"set": ["a", "a"], "size": [1, 2], "hits": [0.25, 0.75]})
"""


@pytest.fixture
def report(own):
    def of(text, *overrides):
        Path("paper.yaml").write_text(BASE + text, encoding="utf-8")
        return aeroexp.reproduce("paper.yaml", overrides)

    return of


def texts(grid):
    return [[cell.text for cell in row] for row in grid.rows]


def mean(overrides, metric="map"):
    return np.mean([run.metrics[metric] for run in aeroexp.sweep([*overrides, "seed=0,1"])])


def test_a_sweep_gives_rows_points_and_names_for_claims(report, own):
    made = report(
        "tables: {t: {methods: [swept], metrics: [map]}}\n"
        "figures: {f: {plot: line, x: method.weight, y: map, log_x: true, methods: [swept]}}\n"
        "claims: {c: {text: T, measure: 'map(swept[1e-2], colours) - map(swept[100], colours)',"
        " above: 0}}"
    )
    means = [mean([*own, f"method.weight={weight}"]) for weight in (0.01, 1.0, 100.0)]
    assert len(Path("fits.log").read_text().split()) == 6
    assert made.frames["t"]["MAP"].to_dict() == pytest.approx(
        dict(zip(["Fair, α = 0.01", "Fair, α = 1", "Fair, α = 100"], means, strict=True))
    )
    points = pd.read_csv("reports/paper/figures/f.csv")
    assert points["x"].tolist() == [0.01, 1, 100]
    assert points["y"].tolist() == pytest.approx(means)
    assert ((points["y_low"] < points["y"]) & (points["y"] <= points["y_high"])).all()
    assert made.claims["c"].value == pytest.approx(means[0] - means[2])
    assert r"\textsc{Fair}, $\alpha$ = 0.01" in Path("reports/paper/tables/t.tex").read_text()


def test_a_method_looks_the_same_in_every_plot_and_figures_have_their_width(report):
    made = report(
        "figures:\n"
        "  a: {plot: line, x: method.weight, y: map, methods: [blind, swept], width: column}\n"
        "  b: {plot: scatter, x: accuracy, y: map, log_y: true, width: page}\n"
        "  c: {plot: bars, y: map, percent: true, methods: [blind]}\n"
    )
    outputs, styles = made.results.experiment.figures, made.results.styles
    a, b, c = (figure_of(made.plots[name], outputs[name], styles) for name in "abc")

    def looks(figure):
        [legend] = figure.legends
        pairs = zip(legend.get_texts(), legend.legend_handles, strict=True)
        return {text.get_text(): (line.get_color(), line.get_marker()) for text, line in pairs}

    assert looks(a) == looks(b)
    assert len(set(looks(a).values())) == 2
    assert made.results.runs["blind", "colours"][0].style == looks(a)["100% & blind"]
    assert (a.get_figwidth(), b.get_figwidth()) == (3.3, 6.9)
    assert b.axes[0].get_yscale() == "log"
    [bar] = c.axes[0].patches
    assert bar.get_height() == pytest.approx(100 * made.plots["b"].panels[0].marks[1].y)


def test_a_metric_against_a_corruptions_strength(report):
    made = report(
        "overrides: {augmentation: corruptions, augmentation.size: 24, augmentation.copies: 1,\n"
        "  augmentation.occlusion: [4], augmentation.validation_conditions: [clean],\n"
        "  augmentation.conditions: [clean, blur_9, blur_3, gaussian_15]}\n"
        "figures: {f: {plot: line, x: strength, y: map, methods: [fair], interval: std}}"
    )
    blur, noise = made.plots["f"].panels
    runs = made.results.runs["fair", "colours"]
    for mark, condition in zip(blur.marks, ["blur_9", "blur_3", "clean"], strict=True):
        values = pd.Series([run.metrics[f"map/{condition}"] for run in runs])
        assert mark.y_interval == pytest.approx(values.mean() + values.std() * np.array([-1, 1]))
    assert [[mark.x for mark in panel.marks] for panel in (blur, noise)] == [[9, 3, 0], [0.15, 0]]
    assert (blur.x_label, noise.x_label) == (
        "Length of the blur (px)",
        "Variance of Gaussian noise",
    )
    drawn = figure_of(made.plots["f"], made.results.experiment.figures["f"], made.results.styles)
    ticks = [(tick.get_position()[0], tick.get_text()) for tick in drawn.axes[0].get_xticklabels()]
    assert ticks == [(0, "0"), (3, "3"), (9, "9")]


def test_a_journals_table(report, own):
    made = report(
        "tables:\n  t:\n    metrics: [accuracy, map, fit_seconds]\n    methods: [swept, blind]\n"
        "    names: {accuracy: [Quality, Acc.], map: [Quality, MAP]}\n"
        "    percent: true\n    decimals: {map: 2}\n    std: false\n    n: false\n"
        "    mark: top_two\n    rules_after: [swept]\n"
        "    quoted: [{label: Theirs, source: Their table 2, values: [1.0, 0.999, null]}]\n"
    )
    table = made.tables["t"]
    assert table.grid.head[0] == [("", 1), ("Quality", 2), ("", 1)]
    assert table.header[1:] == ["Quality: Acc. (%)", "Quality: MAP (%)", "Training (s)"]
    assert table.rows[1][2].text == f"{100 * mean(own):.2f}"
    assert texts(table.grid)[-1] == ["Theirs‡", "100.0", "99.90", "–"]
    assert table.rules == [3, 4]
    measured = [row[2] for row in table.rows[:-1]]
    first, second, *_ = sorted((cell.text for cell in measured), key=float, reverse=True)
    assert [(c.best, c.second) for c in measured] == [
        (c.text == first, c.text == second != first) for c in measured
    ]
    assert not any(cell.best for cell in table.rows[-1])
    assert {"Mean over 2 seeds.", "‡ Quoted from Their table 2, not measured here."} < {
        *table.notes
    }
    bare = Path("reports/paper/tables/t.tabular.tex").read_text()
    assert bare.startswith(r"\begin{tabular}")
    assert (bare.count(r"\midrule"), r"\cmidrule(lr){2-3}" in bare) == (3, True)
    assert r"100\% \& blind" in bare
    assert made.frames["t"].loc["Theirs‡", ("Quality", "MAP (%)")] == 0.999
    assert "100% &amp; blind" in table._repr_html_()


def test_a_transposed_table_of_one_seed(report):
    made = report("tables: {t: {metrics: [accuracy, map], transpose: true}}", "seeds=[0]")
    grid = made.tables["t"].grid
    fair, blind = (runs[0].metrics["map"] for runs in made.results.runs.values())
    assert grid.header == ["", "Fair", "100% & blind"]
    assert texts(grid)[1] == ["MAP", f"{fair:.3f}", f"{blind:.3f}"]
    assert "One seed." in made.tables["t"].notes


def test_a_drawn_table_is_formatted_like_the_others(report):
    Path("mine.py").write_text(DRAW)
    made = report("tables: {t: {draw: mine.table, mark: best, lower_is_better: [error]}}")
    grid = made.tables["t"].grid
    assert grid.head[0] == [("", 1), ("Day", 2), ("Night", 1)]
    assert texts(grid) == [["a", "62.0", "0.50", "1.25"], ["b", "85.4", "0.25", "–"]]
    assert [cell.best for cell in grid.rows[1]] == [False, True, True, False]
    macros = report("tables: {t: {draw: mine.repeated}}").table_files()["macros.tex"]
    assert "{t/a/1/hits}{0.25}" in macros and "{t/a/2/hits}{0.75}" in macros
    with pytest.raises(aeroexp.UserError, match="Did you mean 'error'"):
        report("tables: {t: {draw: mine.table, decimals: {eror: 1}}}")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_macros_print_the_numbers_and_stop_at_a_stale_key(report, own):
    report(
        "tables: {t: {metrics: [map], methods: [swept], percent: true, transpose: true}}\n"
        "claims: {is_sane: {text: T, measure: 'map(fair, colours)', above: -1, unit: '%'}}"
    )

    def compiled(body):
        Path("paper.tex").write_text(
            r"\documentclass{article}\usepackage{booktabs}\input{reports/paper/macros}"
            rf"\begin{{document}}\input{{reports/paper/tables/t.tabular}}{body}\end{{document}}"
        )
        return subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], capture_output=True)

    done = compiled(
        r"\result{claim/is_sane}"
        r"\typeout{SAID \result{t/swept[1]/colours/map} \result{claim/is_sane/verdict}.}"
    )
    assert done.returncode == 0, done.stdout.decode()
    assert f"SAID {100 * mean(own):.1f} holds.".encode() in done.stdout
    assert b"There is no result t/gone" in compiled(r"\result{t/gone}").stdout


def test_an_edited_plot_fails_verification(report, cli):
    report("figures: {f: {plot: bars, y: map}}")
    cli("bundle", "paper")
    shutil.unpack_archive("paper.bundle.zip", "unpacked")
    assert cli("verify", "unpacked")[0] == 0
    [path] = Path("unpacked").rglob("results.json")
    content = json.loads(path.read_bytes())
    content["plots"]["f"]["panels"][0]["marks"][0]["y"] += 0.01
    path.write_text(json.dumps(content))
    assert "plots f" in cli("verify", "unpacked")[1]


def test_compare_draws_what_the_sweep_varied(own):
    aeroexp.sweep([*own, "method.weight=0.01,1.0,100.0", "seed=0,1"])
    [panel] = compare(metrics=["map"]).plots["figure1_method_weight"].panels
    assert [(mark.series, mark.x) for mark in panel.marks] == [("quick", w) for w in (0.01, 1, 100)]
    assert panel.log_x
    assert Path("reports/compare/figures/figure1_method_weight.pdf").stat().st_size > 1000


def test_datasets_and_several_keys_can_be_swept(project):
    Path("grid.yaml").write_text(
        "methods: {svm: {sweep: {method.C: [1, 10], method.features: [hog, pixels]}}}\n"
        "datasets: {spacecraft_synthetic: {sweep: {dataset.train_per_class: [2, 4]}}}\n"
        "claims: {c: {text: T, measure: 'map(svm[10, hog], spacecraft_synthetic[4])', above: 0}}"
    )
    experiment = experiment_files.load("grid.yaml")
    assert len(experiment.pairs()) == 8
    assert experiment.overrides_of(("svm[10,hog]", "spacecraft_synthetic[4]")) == {
        "method": "svm",
        "method.C": 10,
        "method.features": "hog",
        "dataset": "spacecraft_synthetic",
        "dataset.train_per_class": 4,
    }
    assert experiment.method_series("svm[10,hog]", "method.C") == "svm, features = hog"


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("methods: {m: {like: fare}}", "Did you mean 'fair'?"),
        ("methods: {m: {like: m}}", "like itself"),
        ("methods: {m: {like: fair, sweep: {method.weight: []}}}", "at least 1 item"),
        ("methods: {m: {like: fair, sweep: {method.weight: 3}}}", "a valid list"),
        ("methods: {m: {like: fair, sweep: {method.weight: [1, 1.0]}}}", "m[1] comes twice"),
        ("methods: {m: {like: fair, sweep: {method.wait: [1]}}}", "no setting 'method.wait'"),
        ("methods: {m: {like: fair, sweep: {seed: [1]}}}", "write `seeds"),
        ("methods: {m: {method.weight: 1, sweep: {method.weight: [2]}}}", "also set"),
        ("methods: {m: {like: fair, label: {tex: x}}}", "methods.m.label.latex"),
        ("claims: {c: {text: T, measure: 'map(swept, colours)', above: 0}}", "swept[0.01]"),
        ("claims: {c: {text: T, measure: 'map(swept[2], colours)', above: 0}}", "swept[0.01]"),
        ("figures: {f: {plot: pie, y: map}}", "'line', 'scatter' or 'bars'"),
        ("figures: {f: {plot: line, y: map}}", "f.x: name a config key"),
        ("figures: {f: {plot: bars}}", "f.y: name the metric"),
        ("figures: {f: {plot: bars, y: acuracy}}", "Did you mean 'accuracy'?"),
        ("figures: {f: {plot: line, x: method.wieght, y: map}}", "Did you mean 'method.weight'?"),
        (
            "figures: {f: {plot: bars, y: map, width: wide}}",
            "'column' or 'page', or a valid number",
        ),
        ("figures: {f: {plot: bars, y: map, transpose: true}}", "f.transpose: it has no effect"),
        ("tables: {t: {metrics: [map], decimals: -1}}", "greater than or equal to 0"),
        ("tables: {t: {metrics: [map], percent: [accuracy]}}", "not under its metrics"),
        ("tables: {t: {metrics: [map], names: {mapp: M}}}", "Did you mean 'map'?"),
        ("tables: {t: {rules_after: [fare]}}", "Did you mean 'fair'?"),
        ("tables: {t: {mark: bold}}", "'best', 'top_two' or 'none'"),
        ("tables: {t: {quoted: [{label: A, source: B, values: [1, 2]}]}}", "give 1 values"),
    ],
)
def test_a_wrong_value_is_refused_before_any_work(own, change, expected):
    Path("base.yaml").write_text(BASE, encoding="utf-8")
    Path("bad.yaml").write_text(f"extends: base.yaml\n{change}\n")
    with pytest.raises(aeroexp.UserError, match=re.escape(expected)):
        aeroexp.reproduce("bad.yaml")
    assert not Path("fits.log").exists()


def test_the_command_cannot_flatten_a_sweep_nor_a_quote_leave_its_range(report):
    with pytest.raises(aeroexp.UserError, match="'swept' sweeps"):
        report("tables: {t: {methods: [swept]}}", "method.weight=2")
    with pytest.raises(aeroexp.UserError, match=r"Write 91% as 0\.91"):
        report("tables: {t: {quoted: [{label: A, source: B, values: [91]}]}}")
