import json

import numpy as np
import pytest
from scipy.io import savemat

from aeroexp.cli import main
from aeroexp.errors import UserError
from aeroexp.io.boxes import ORIGIN, format_boxes
from aeroexp.tasks.scoring import all_scores
from aeroexp.tasks.tracking.augmentation import SeaShake
from aeroexp.tasks.tracking.datasets.folders import SequenceFolder
from aeroexp.tasks.tracking.methods.precomputed import Precomputed
from aeroexp.tasks.tracking.score import score
from tests.boundary import Checked

TRUTH = np.array([[10.0 + frame, 10, 20, 20] for frame in range(30)])
PERFECT = {"success_auc": pytest.approx(20 / 21), "precision_at_20": 1}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else format_boxes(content))


def save_runs(path, starts, kind="rect"):
    runs = [{"res": TRUTH[s:] + ORIGIN, "startFrame": 300 + s, "type": kind} for s in starts]
    savemat(path, {"results": np.array(runs, object)})


def test_published_otb_scores(real_data):
    folder = real_data("otb100_results")
    found = score(folder / "groundtruth", folder / "results", otb_rules=True)
    published = {
        "KCF": (0.696, 0.477),
        "DSST": (0.680, 0.513),
        "SAMF": (0.751, 0.553),
        "LCT": (0.762, 0.562),
    }
    for tracker, (precision, auc) in published.items():
        assert found[tracker] == pytest.approx(
            {"precision_at_20": precision, "success_auc": auc}, abs=0.001
        )


@pytest.mark.parametrize(
    ("name", "tracker"),
    [
        ("my_boat-1_KCF_v2.txt", "KCF_v2"),
        ("KCF/my_boat.1.txt", "KCF"),
        ("KCF/My_boat_1.csv", "KCF"),
        ("my_boat-1.txt", "results"),
        ("KCF/my_boat-1/my_boat-1_001.txt", "KCF"),
    ],
)
def test_layouts(tmp_path, name, tracker):
    write(tmp_path / "truth" / "my_boat" / "groundtruth_rect.1.txt", TRUTH)
    write(tmp_path / "results" / name, TRUTH)
    write(tmp_path / "results" / "KCF" / "times" / "my_boat.1_time.txt", "0.1\n")
    assert score(tmp_path / "truth", tmp_path / "results") == {tracker: PERFECT}


def test_a_mat_files_protocol_is_told_by_its_starts(tmp_path):
    write(tmp_path / "truth" / "a.txt", TRUTH)
    (results := tmp_path / "results").mkdir()
    for tracker, starts in {"O": [0], "T": [0, 4, 9], "S": [0] * 12}.items():
        save_runs(results / f"a_{tracker}.mat", starts)
    savemat(results / "a_bare.mat", {"rects": TRUTH + ORIGIN})
    tre, sre = ({f"{p}_{name}": value for name, value in PERFECT.items()} for p in ("tre", "sre"))
    expected = {"O": PERFECT, "bare": PERFECT, "T": PERFECT | tre, "S": sre}
    assert score(tmp_path / "truth", results) == expected
    save_runs(results / "a_O.mat", [0], "ivtAff")
    with pytest.raises(UserError, match="ivtAff"):
        score(tmp_path / "truth", results)


def test_short_and_missing_results_are_errors(tmp_path):
    for name in "ab":
        write(tmp_path / "truth" / f"{name}.txt", TRUTH)
    write(tmp_path / "results" / "a_T.txt", TRUTH)
    with pytest.raises(UserError, match=r"no OPE result for 1 of 2 targets \(b\)"):
        score(tmp_path / "truth", tmp_path / "results")
    write(tmp_path / "results" / "b_T.txt", TRUTH[:-1])
    with pytest.raises(UserError, match="29 boxes, where the sequence b has 30"):
        score(tmp_path / "truth", tmp_path / "results")


def test_tiger1_may_start_at_frame_6(tmp_path):
    truth = np.array([[10.0 + 30 * frame, 10, 20, 20] for frame in range(354)])
    write(tmp_path / "truth" / "Tiger1.txt", truth)
    write(tmp_path / "results" / "Tiger1_late.txt", truth[5:])
    write(tmp_path / "results" / "Tiger1_whole.txt", truth)
    found = score(tmp_path / "truth", tmp_path / "results", otb_rules=True)
    assert found == {"late": PERFECT, "whole": PERFECT}
    with pytest.raises(UserError, match="--otb-rules"):
        score(tmp_path / "truth", tmp_path / "results")


@pytest.mark.parametrize("name", ["Basketball", "Football1", "harbour"])
def test_only_the_flag_brings_otbs_rules(tmp_path, capsys, name):
    write(tmp_path / "truth" / f"{name}.txt", np.vstack([TRUTH, TRUTH * np.nan]))
    write(
        tmp_path / "results" / "T" / f"{name}.txt", np.vstack([TRUTH[:15], *[TRUTH + 99] * 2])[:60]
    )
    for flags, expected in ([], [10 / 21, 0.5]), (["--otb-rules"], [5 / 21, 0.75]):
        main(["score", str(tmp_path / "truth"), str(tmp_path / "results"), "--json", *flags])
        assert list(json.loads(capsys.readouterr().out)["T"].values()) == pytest.approx(expected)


def test_our_own_files_give_our_own_scores(make_sequence, still, tmp_path):
    dataset = SequenceFolder(make_sequence(frames=45), protocols=("tre", "sre"))
    rows = Checked(dataset.task).evaluate(
        still, dataset, SeaShake(conditions=("clean", "shake")), "test"
    )
    for name, text in Checked(dataset.task).attachments(still, dataset, None, rows).files.items():
        write(tmp_path / "run" / name, text)
    ours = all_scores(dataset.task, rows)
    for condition, suffix, truth in (
        ("clean", "", dataset.root),
        ("shake", "_shake", tmp_path / "run" / "groundtruth_shake"),
    ):
        [found] = score(truth, tmp_path / "run" / f"boxes{suffix}").values()
        assert len(found) == 6
        assert found == pytest.approx({n: ours[f"{n}/{condition}"] for n in found}, abs=1e-3)

    method = dataset.task.adopt(Precomputed(tmp_path / "run", "boxes"))
    replayed = all_scores(
        dataset.task, Checked(dataset.task).evaluate(method, dataset, None, "test")
    )
    assert "fps" not in replayed
    assert replayed["tre_success_auc"] == pytest.approx(ours["tre_success_auc/clean"])
    with pytest.raises(UserError, match="augmentation=none"):
        Checked(dataset.task).evaluate(method, dataset, SeaShake(), "test")
    with pytest.raises(UserError, match=r"Set method\.tracker"):
        Checked(dataset.task).evaluate(Precomputed(tmp_path / "run"), dataset, None, "test")
