import threading
import weakref

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aeroexp.errors import UserError
from aeroexp.io.boxes import read_boxes
from aeroexp.io.video import frame_count
from aeroexp.tasks.metrics import unweighted
from aeroexp.tasks.tracking import usage
from aeroexp.tasks.tracking.datasets.folders import SequenceFolder
from aeroexp.tasks.tracking.evaluator import track
from aeroexp.tasks.tracking.exhibits import Place, find
from aeroexp.tasks.tracking.geometry import overlap
from aeroexp.tasks.tracking.metrics import METRICS, frame_rows, precision_curve, success_curve
from aeroexp.tasks.tracking.sequences import Sequence, Target
from aeroexp.tasks.tracking.task import Tracking
from aeroexp.tasks.tracking.trials import Trial, plan
from tests.boundary import Checked

BOX = [10.0, 10, 20, 20]
ABSENT = [np.nan] * 4
whole_boxes = st.tuples(*[st.integers(0, 20)] * 2, *[st.integers(1, 20)] * 2)


def rows_of(*pairs):
    trials = [Trial(target, "ope", "", 0, np.array(boxes, float)) for target, boxes in pairs]
    return frame_rows(trials).assign(unit="video")


def scores(rows):
    return [METRICS[n].compute(rows, unweighted).item() for n in ("success_auc", "precision_at_20")]


def target(boxes, name="a"):
    return Target(name, np.array(boxes, float))


def blank(count, boxes=None):
    frames = np.zeros((count, 40, 40, 3), np.uint8)
    return Sequence("blank", frames.__iter__, (target([BOX] * (boxes or count)),))


@given(whole_boxes, whole_boxes)
def test_overlap_counts_pixels(first, second):
    masks = np.zeros((2, 40, 40), bool)
    for mask, (x, y, w, h) in zip(masks, (first, second), strict=True):
        mask[y : y + h, x : x + w] = True
    assert overlap(np.array(first), np.array(second)) == masks.all(0).sum() / masks.any(0).sum()


@given(st.lists(st.tuples(*[st.floats(0.1, 500)] * 4), min_size=1))
def test_a_perfect_tracker_has_an_auc_of_20_in_21(boxes):
    assert scores(rows_of((target(boxes), boxes))) == pytest.approx([20 / 21, 1])


def test_curves_agree_with_the_got10k_toolkit():
    toolkit = pytest.importorskip("got10k.utils.metrics")
    truth, noise = np.random.default_rng(0).uniform(20, 60, (2, 200, 4))
    boxes = truth + (noise - 40) * (np.arange(200) > 0)[:, None]
    rows = rows_of((target(truth), boxes))
    successes = (toolkit.rect_iou(boxes, truth)[:, None] > np.linspace(0, 1, 21)).mean(axis=0)
    hits = (toolkit.center_error(boxes, truth)[:, None] <= np.arange(51)).mean(axis=0)
    np.testing.assert_allclose(success_curve(rows), successes)
    np.testing.assert_allclose(precision_curve(rows), hits)
    assert scores(rows) == pytest.approx([successes.mean(), hits[20]])


def test_frame_one_is_the_truth_and_no_answer_repeats_the_last():
    rows = rows_of((target([BOX] * 5), [[90, 0, 5, 5], ABSENT, [30, 10, 20, 20], ABSENT, [0] * 4]))
    assert rows["x"].tolist() == [10, 90, 30, 30, 30]
    assert scores(rows) == pytest.approx([20 / 21 / 5, 4 / 5])


def test_an_absent_target_is_a_hit_only_under_otb_rules():
    truth, boxes = np.array([BOX, ABSENT, [-1, 10, 20, 20]]), [BOX] + [[200, 200, 9, 9]] * 2
    assert scores(rows_of((Target("a", truth), boxes))) == pytest.approx([20 / 21 / 2, 1 / 2])
    waived = Target("a", truth).with_otb_rules()
    assert scores(rows_of((waived, boxes))) == pytest.approx([20 / 21 / 3, 1])


def test_targets_count_equally_whatever_their_length():
    lost = [BOX] + [[200, 200, 9, 9]] * 9
    rows = rows_of((target([BOX] * 2), [BOX] * 2), (target([BOX] * 10, "b"), lost))
    assert scores(rows)[1] == pytest.approx((1 + 0.1) / 2)


def test_tre_starts_are_the_toolkits():
    starts = [trial.start + 1 for trial in plan(target([BOX] * 140), "tre")]
    assert starts == [*np.floor(np.arange(1, 121, 121 / 19)), 121]
    gappy = target([ABSENT] * 5 + [BOX] * 50 + [ABSENT] * 50 + [BOX] * 50)
    trials = plan(gappy, "tre")
    assert len(trials) == 20 and all(gappy.present[t.start] and len(t.boxes) >= 20 for t in trials)
    assert [trial.start for trial in plan(target([BOX] * 5), "tre")] == [0]


def test_sre_boxes():
    boxes = {
        trial.name: trial.boxes[0].tolist() for trial in plan(target([[50, 50, 20, 10]]), "sre")
    }
    assert len(set(map(tuple, boxes.values()))) == 12
    assert boxes["left"] == [48, 50, 20, 10]
    assert boxes["top_right"] == [50, 49, 22, 11]
    assert boxes["scale_8"] == [52, 51, 16, 8]


def test_trials_share_one_decoding_and_keep_no_frames(still):
    made = []

    def frames():
        for _ in range(60):
            assert sum(frame() is not None for frame in made) <= 2
            made.append(weakref.ref(frame := np.zeros((40, 40, 3), np.uint8)))
            yield frame

    moving = target([[x, 0, 9, 9] for x in range(60)])
    trials = track(
        still, Sequence("a", frames, (moving, target([BOX] * 60, "b"))), ["ope", "tre", "sre"]
    )
    assert (len(made), len(trials)) == (60, 2 * 33)
    assert all((trial.boxes == trial.boxes[0]).all() for trial in trials)
    assert all((trial.latency_ms is None) == (trial.protocol != "ope") for trial in trials)
    assert not hasattr(still, "box")


@pytest.mark.parametrize("frames", [3, 5])
def test_a_video_that_decodes_to_another_length_is_named(still, frames):
    with pytest.raises(UserError, match=f"blank has 4 boxes, but {frames}"):
        track(still, blank(frames, boxes=4), ["ope"])


@pytest.mark.parametrize(
    ("update", "advice"),
    [
        (lambda frame: frame.fill(0), "frame.copy"),
        (lambda frame: cv2.rectangle(frame, (0, 0), (5, 5), (1, 1, 1)), "frame.copy"),
        (lambda frame: None, "returned None"),
        (lambda frame: (True, BOX), "four numbers"),
    ],
)
def test_a_tracker_that_misbehaves_is_told_how(still, update, advice):
    still.update = update
    with pytest.raises(UserError, match=advice):
        track(still, blank(2), ["ope"])


def test_a_broken_interface_is_met_before_any_work(still):
    with pytest.raises(UserError, match="no `init`"):
        Checked(Tracking()).adopt(object())
    still.lock = threading.Lock()
    with pytest.raises(UserError, match="cannot be copied"):
        Checked(Tracking()).adopt(still)


def test_a_got10k_tracker_gets_pil_images_and_one_based_boxes():
    class Theirs(type("Tracker", (), {"__module__": "got10k.trackers"})):
        def init(self, image, box):
            assert image.size == (40, 40) and box.tolist() == [11, 11, 20, 20]

        def update(self, image):
            return [1, 1, 5, 5]

    [trial] = track(Checked(Tracking()).adopt(Theirs()), blank(2), ["ope"])
    assert trial.boxes[1].tolist() == [0, 0, 5, 5]


def test_the_frame_where_a_target_was_lost_is_kept(make_sequence, still, spotter):
    dataset = SequenceFolder(make_sequence())
    for method, lost in (still, [Place("clean", 14, "square")]), (spotter, []):
        rows = Checked(dataset.task).evaluate(method, dataset, None, "test")
        assert (
            find(Checked(dataset.task).attachments(method, dataset, None, rows).exhibits, "lost")
            == lost
        )


def test_predict_writes_boxes_and_a_video(make_sequence, spotter, tmp_path):
    folder = make_sequence(video=True)
    boxes, video = usage.predict(spotter, folder / "clip.mp4", tmp_path / "out", box="9,25,16,16")
    np.testing.assert_array_equal(read_boxes(boxes), read_boxes(folder / "groundtruth_rect.txt"))
    assert frame_count(video) == 24
    for box, cause in ("1,2,3", "four numbers"), ("500,1,9,9", "128 x 64"), ("1,1,0,9", "a size"):
        with pytest.raises(UserError, match=cause):
            usage.predict(spotter, folder, tmp_path / "bad", box=box)


def test_serve_and_inspect(make_sequence, spotter):
    dataset = SequenceFolder(make_sequence())
    answer = usage.serve(spotter, usage.example_inputs(dataset))
    np.testing.assert_array_equal(answer, dataset.sequences()[0].targets[0].boxes[:3])
    with pytest.raises(UserError, match="columns"):
        usage.serve(spotter, pd.DataFrame({"image": ["a"]}))
    assert usage.inspect(dataset).counts.iloc[0].tolist() == ["square", 24, 0, "16 x 16", "slow"]
