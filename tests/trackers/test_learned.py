"""The trackers that run a published network, and the parts of `hybrid_tracker`."""

import time

import cv2
import numpy as np
import pytest

from aeroexp.clock import Stopwatch
from aeroexp.errors import UserError
from aeroexp.tasks.tracking.geometry import overlap
from aeroexp.tasks.tracking.methods.hybrid_tracker import HybridTracker, siamese
from aeroexp.tasks.tracking.methods.hybrid_tracker.prediction import Predictor
from aeroexp.tasks.tracking.methods.hybrid_tracker.schedule import FARTHER, NEAR, WIDE, Schedule
from aeroexp.tasks.tracking.methods.opencv import NanoTrack, VitTrack
from aeroexp.tasks.tracking.methods.weights import (
    NANOTRACK_BACKBONE,
    NANOTRACK_HEAD,
    VITTRACK,
    read_network,
)

LEARNED = [(NanoTrack, "nanotrack"), (VitTrack, "vittrack"), (HybridTracker, "nanotrack")]
NOISE = np.random.default_rng(0).integers(60, 160, (240, 320, 3), np.uint8)
GROUND = cv2.GaussianBlur(NOISE, (0, 0), 3)
CENTRE, SIZE, BOX = np.array([100.0, 120.0]), np.array([36.0, 36.0]), (82, 102, 36, 36)


def ball(x, y):
    frame = cv2.circle(GROUND.copy(), (x, y), 18, (230, 40, 30), -1)
    return cv2.circle(frame, (x - 4, y - 4), 7, (250, 240, 90), -1)


@pytest.mark.parametrize(("tracker", "download"), LEARNED)
@pytest.mark.parametrize("content", [None, b"", b"<html>Not found</html>"])
def test_missing_or_damaged_weights_name_the_command(tracker, download, content, tmp_path):
    for weights in () if content is None else (NANOTRACK_BACKBONE, NANOTRACK_HEAD, VITTRACK):
        (tmp_path / weights.file).write_bytes(content)
    with pytest.raises(UserError, match=f"aeroexp data fetch {download}"):
        tracker(tmp_path).init(GROUND, BOX)


def test_reading_a_network_is_not_timed(real_data):
    def slowly(content):
        time.sleep(0.2)
        return content

    with Stopwatch() as watch:
        read_network(real_data("weights/nanotrack"), NANOTRACK_HEAD, slowly)
    assert watch.seconds < 0.1


def test_the_peers_give_the_boxes_of_opencvs_defaults(real_data):
    nano, vit = cv2.TrackerNano_Params(), cv2.TrackerVit_Params()
    folders = real_data("weights/nanotrack"), real_data("weights/vittrack")
    nano.backbone = str(folders[0] / NANOTRACK_BACKBONE.file)
    nano.neckhead, vit.net = str(folders[0] / NANOTRACK_HEAD.file), str(folders[1] / VITTRACK.file)
    for ours, theirs in (
        (NanoTrack(folders[0]), cv2.TrackerNano.create(nano)),
        (VitTrack(folders[1]), cv2.TrackerVit.create(vit)),
    ):
        ours.init(ball(100, 120), BOX)
        theirs.init(ball(100, 120)[..., ::-1].copy(), BOX)
        for frame in (ball(104, 122), ball(110, 125)):
            assert ours.update(frame) == theirs.update(frame[..., ::-1].copy())[1]


@pytest.mark.parametrize("cells", [NEAR, FARTHER, WIDE])
def test_every_window_finds_a_shifted_target(real_data, cells):
    network = siamese.Siamese(real_data("weights/nanotrack"), ball(100, 120), CENTRE, SIZE, NEAR)
    found = network.find(ball(109, 114), CENTRE, SIZE, cells)
    assert found.centre == pytest.approx((109, 114), abs=2)
    assert found.growth == pytest.approx((0, 0), abs=0.1)
    assert found.evidence > network.find(GROUND, CENTRE, SIZE, cells).evidence + 5


def test_the_first_frames_error_is_taken_off(real_data):
    frame, loose = ball(100, 120), SIZE * (1.3, 0.9)
    network = siamese.Siamese(real_data("weights/nanotrack"), frame, CENTRE + 3, loose, NEAR)
    found = network.find(frame, CENTRE + 3, loose, NEAR)
    assert [*found.centre, *found.growth] == pytest.approx([*(CENTRE + 3), 0, 0], abs=1e-3)


def test_a_target_that_returns_far_away_is_found(real_data):
    tracker = HybridTracker(real_data("weights/nanotrack"))
    tracker.init(ball(100, 120), BOX)
    *_, box = map(tracker.update, [ball(100, 120)] * 5 + [GROUND] * 5 + [ball(210, 90)] * 250)
    assert overlap(np.array(box), np.array([192, 72, 36, 36])) > 0.7


def test_cosines_are_those_of_each_block():
    rng = np.random.default_rng(0)
    core, features = rng.normal(size=(3, 5, 5)), rng.normal(size=(3, 9, 9))
    cosines = siamese._cosines(np.float32(core), np.float32(features)).reshape(9, 9)
    block = features[:, 1:6, 4:9]
    expected = (core * block).sum() / np.linalg.norm(core) / np.linalg.norm(block)
    assert cosines[3, 6] == pytest.approx(expected, abs=1e-5)


def test_a_calm_video_calls_the_network_at_intervals():
    schedule = Schedule(0.45, 3, CENTRE)
    assert [schedule.window(False, False) for _ in range(6)] == [None, None, NEAR] * 2
    assert (schedule.window(True, False), schedule.window(True, True)) == (NEAR, FARTHER)


def test_a_lost_target_cannot_overspend_and_is_sought_ever_farther():
    schedule, cost, reach = Schedule(0.45, 6, CENTRE), 0.0, 0.0
    for _ in range(1000):
        if cells := schedule.window(True, True):
            cost += (cells / NEAR) ** 2
            if (place := schedule.far_place(SIZE)) is not None:
                reach = max(reach, np.hypot(*(place - CENTRE)))
            schedule.missed()
    assert cost == pytest.approx(450, abs=12)
    assert reach > 8 * SIZE[0]


@pytest.mark.parametrize("followed", [True, False])
def test_the_predictor_learns_whether_the_target_moves_with_the_scene(followed):
    scene = cv2.resize(NOISE[:12, :16], (320, 240), interpolation=cv2.INTER_CUBIC)
    predictor, centre = Predictor(scene), CENTRE
    for shift in np.random.default_rng(0).integers(-12, 13, 20):
        expected = predictor.predict(np.roll(scene, shift, axis=0), centre)
        centre = CENTRE + np.array([0, 0 if followed else shift])
        predictor.detected(centre, SIZE)
    assert expected == pytest.approx(centre, abs=2)
