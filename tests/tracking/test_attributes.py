from collections import Counter
from pathlib import Path

import pytest

import aeroexp
from aeroexp.errors import UserError
from aeroexp.tasks.tracking.datasets.attributes import read_attributes
from aeroexp.tasks.tracking.datasets.folders import SequenceFolder
from aeroexp.tasks.tracking.datasets.synthetic import SeaSynthetic
from aeroexp.tasks.tracking.figures import plots_by_attribute
from aeroexp.tasks.tracking.otb_scores import success

NAMES = [sequence.name for sequence in SeaSynthetic(videos=3).sequences()]


def attributes_from(text, encoding="utf-8"):
    Path("attributes.csv").write_bytes(text.format(*NAMES).encode(encoding))
    tested = SeaSynthetic(videos=3, attributes="attributes.csv").part("test")
    return [sequence.targets[0].attributes for sequence in tested]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize(
    "text",
    [
        "{0},OCC,SV\n{1},SV\n",
        "{0}\tOCC ,SV\r\n{1}\tsv\r\n{2}\t\r\n",
        "sequence,attributes\n{0},OCC SV\n{1}.mp4,SV\n{2},\n",
        'Vidéos,,\n\nVideo,Attributes,Notes\n{0},"OCC, SV",at dusk\n{1},SV,\n{2},none,\n,,\n',
        "name,attribute\n{0},OCC\n{1},SV\n{0},SV\n",
        "sequence,OCC,SV,LR\n{0},1,1,0\n{1},0,1,0\n{2},0,0,0\nelsewhere,1,0,1\n",
        "sep=;\r;OCC;SV\r{0};x;TRUE\r{1};;yes\r{2};;\r",
    ],
)
def test_a_table_is_read_as_people_save_it(project, text, encoding):
    assert attributes_from(text, encoding) == [("OCC", "SV"), ("SV",), ()]


def test_a_name_of_several_words_is_one_attribute(project):
    found = attributes_from("{0},low light\n{1},glare\n{2},glare spray\n")
    assert found == [("low_light",), ("glare",), ("glare", "spray")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{0}x,OCC\n{1},SV\n{2},SV\n", f"no sequence '{NAMES[0]}x'. Did you mean '{NAMES[0]}'"),
        ("{0},1,0\n{1},0,1\n", "is no attribute's name"),
        ("sequence,OCC\n{0},1\n{1},maybe\n{2},0\n", "is no attribute's name"),
        ("", "gives no sequence an attribute"),
    ],
)
def test_a_table_that_would_be_misread_is_refused(project, text, message):
    with pytest.raises(UserError, match=message):
        attributes_from(text)


def test_another_encoding_is_refused(project):
    with pytest.raises(UserError, match="Save the sheet as CSV UTF-8"):
        attributes_from("{0},OCC", "utf-16")


def test_otbs_attributes_are_built_in():
    listed = read_attributes("otb", {"basketball"})
    counts = Counter(name for names in listed.values() for name in names)
    assert len(listed) == 100 and listed["jogging-2"] == ["OCC", "DEF", "OPR"]
    assert sorted(counts) == sorted(
        ["IV", "SV", "OCC", "DEF", "MB", "FM", "IPR", "OPR", "OV", "BC", "LR"]
    )
    assert [counts[name] for name in ("IV", "OCC", "DEF", "OV")] == [38, 49, 44, 14]


def test_every_real_otb_target_has_attributes(real_data):
    tested = SequenceFolder(real_data("otb"), only=("Jogging", "Man"), attributes="otb").part(
        "test"
    )
    found = {target.name: target.attributes for s in tested for target in s.targets}
    assert found == {"Man": ("IV",), **{f"Jogging-{n}": ("OCC", "DEF", "OPR") for n in (1, 2)}}


def test_an_attribute_stands_wherever_a_condition_does(project):
    attributes_from("{0},OCC,SV\n{1},SV\n")
    Path("study.yaml").write_text("""
seeds: [0]
datasets:
  sea:
    {dataset: sea_synthetic, dataset.videos: 3, dataset.frames: 9, augmentation: sea_shake,
     dataset.attributes: attributes.csv, augmentation.conditions: [clean, shake]}
methods: {kcf: {}}
tables: {by: {title: By attribute, metrics: [success_auc], conditions: [OCC, SV, clean/SV]}}
figures: {by: {title: Success, draw: aeroexp.tasks.tracking.figures.plots_by_attribute}}
claims: {c: {text: Occluded, measure: "success_auc(kcf, sea, OCC)", above: 0}}
""")
    report = aeroexp.reproduce("study.yaml")
    [run] = report.results.by_id.values()
    rows = run.predictions.assign(score=success(run.predictions["overlap"].to_numpy()))
    each = rows.groupby(["condition", "unit"])["score"].mean()
    expected = [each["shake"][NAMES[0]], *(each[c][NAMES[:2]].mean() for c in ("shake", "clean"))]
    assert len(set(expected)) == 3
    assert [cell.mean for cell in report.tables["by"].rows[0][1:]] == pytest.approx(expected)
    assert report.claims["c"].value == pytest.approx(expected[0])
    assert run.metrics["success_auc/SV"] == pytest.approx(expected[1])
    assert "by attribute: OCC 1, SV 2." in run.record.summary.description
    panels = plots_by_attribute([run]).axes
    assert [panel.get_title() for panel in panels] == [
        "Occlusion (OCC), 1 target",
        "Scale variation (SV), 2 targets",
    ]
    assert panels[1].lines[0].get_ydata().mean() == pytest.approx(expected[1])
