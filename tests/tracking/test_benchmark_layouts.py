"""Ground truth and results as GOT-10k, LaSOT and VOT publish them."""

import shutil

import numpy as np
import pytest

from aeroexp.errors import UserError
from aeroexp.io.boxes import format_boxes, read_boxes
from aeroexp.tasks.scoring import all_scores
from aeroexp.tasks.tracking.datasets.folders import SequenceFolder
from aeroexp.tasks.tracking.score import score
from tests.boundary import Checked

PERFECT = {"success_auc": pytest.approx(20 / 21), "precision_at_20": 1}


def rows(values):
    return "".join(",".join(map(str, np.atleast_1d(row))) + "\n" for row in values)


def scored(truth, text, name="square"):
    (results := truth.parent.parent / "results" / "T").mkdir(parents=True, exist_ok=True)
    (results / f"{name}.txt").write_text(text)
    return score(truth, results.parent)["T"]


def tracked(dataset, method):
    found = all_scores(dataset.task, Checked(dataset.task).evaluate(method, dataset, None, "test"))
    return {name: found[name] for name in PERFECT}


@pytest.mark.parametrize(
    "files",
    [
        {"absence.label": rows([0, 0, 1, 1]), "cover.label": rows([8, 1, 0, 0])},
        {"absence.label": rows([0, 0, 0, 0]), "cover.label": rows([8, 1, 0, 0])},
        {"absence.label": rows([0, 0, 1, 1])},
        {"full_occlusion.txt": "0,0,1,0", "out_of_view.txt": "0,0,0,1\n"},
    ],
)
def test_absent_frames_are_not_scored(make_sequence, spotter, files):
    folder = make_sequence(frames=4)
    boxes = read_boxes(folder / "groundtruth_rect.txt")
    (folder / "groundtruth_rect.txt").write_text(format_boxes(boxes[:2]) + "90,1,5,5\n" * 2)
    for name, text in files.items():
        (folder / name).write_text(text)
    dataset = SequenceFolder(folder)
    assert {folder / name for name in files} < set(dataset.files())
    assert tracked(dataset, spotter) == scored(folder, format_boxes(boxes)) == PERFECT


def test_lasots_toolkit_keeps_absences_in_a_folder(tmp_path):
    (truth := tmp_path / "toolkit" / "annos").joinpath("absent").mkdir(parents=True)
    (truth / "cat-1.txt").write_text("5,5,9,9\n90,1,5,5\n")
    (truth / "absent" / "cat-1.txt").write_text("0\n1\n")
    assert scored(truth, "5,5,9,9\n" * 2, "cat-1") == PERFECT


def test_the_scored_frames_and_overlaps_are_got10ks(make_sequence, still):
    toolkit = pytest.importorskip("got10k.utils.metrics")
    folder, cover = make_sequence(), np.r_[8, np.random.default_rng(0).integers(3, size=23)]
    (folder / "cover.label").write_text(rows(cover))
    truth = np.loadtxt(folder / "groundtruth_rect.txt", delimiter=",")
    theirs = toolkit.rect_iou(np.tile(truth[0], (24, 1)), truth)[cover > 0]
    dataset = SequenceFolder(folder)
    ours = Checked(dataset.task).evaluate(still, dataset, None, "test")["overlap"].dropna()
    np.testing.assert_allclose(ours, theirs)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("absence.label", "0\n1\n", "2 values, but square has 4"),
        ("absence.label", "0,1\n0,0\n", "one column or one row"),
        ("out_of_view.txt", "0,2,0,0", "from 0 to 1"),
        ("cover.label", "0\n0\n0\n0\n", "never seen"),
        ("groundtruth_rect.txt", "0.5,0.5,0.1,0.2\n" * 4, "fractions of the frame"),
    ],
)
def test_labels_that_do_not_fit_are_named(make_sequence, name, text, cause):
    (make_sequence(frames=4) / name).write_text(text)
    [problem] = SequenceFolder(make_sequence("other", 2).parent).problems()
    assert name in problem and cause in problem


@pytest.mark.parametrize("polygons", [True, False])
def test_vot_counts_from_zero_and_so_do_its_results(make_sequence, spotter, polygons):
    folder = make_sequence(frames=4)
    boxes = read_boxes(folder / "groundtruth_rect.txt")
    corners = [[x, y, x + w, y, x + w, y + h, x, y + h] for x, y, w, h in boxes]
    (folder / "groundtruth_rect.txt").unlink()
    (folder / "groundtruth.txt").write_text(rows(corners if polygons else boxes))
    if not polygons:
        (folder / "sequence").write_text("format=default\n")
    assert tracked(SequenceFolder(folder), spotter) == PERFECT
    for text in rows([1, *boxes[1:]]), rows(boxes), rows(corners), format_boxes(boxes):
        assert scored(folder, text) == PERFECT


def test_two_targets_of_one_name_are_refused(make_sequence, still):
    first = make_sequence("a", 2)
    shutil.move(first / "groundtruth_rect.txt", first / "groundtruth_rect.1.txt")
    dataset = SequenceFolder(make_sequence("a-1", 2).parent)
    with pytest.raises(UserError, match="Two targets"):
        tracked(dataset, still)
    with pytest.raises(UserError, match="Two targets"):
        score(dataset.root, dataset.root)
