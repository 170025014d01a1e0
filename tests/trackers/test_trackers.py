"""Every tracker, built from its config file, on scenes whose truth is known."""

import copy
from dataclasses import MISSING, fields
from pathlib import Path

import cv2
import numpy as np
import pytest
from hydra import compose, initialize_config_dir
from hydra.utils import instantiate

from aeroexp.tasks.metrics import unweighted
from aeroexp.tasks.tracking.augmentation import SeaShake
from aeroexp.tasks.tracking.datasets.folders import SequenceFolder
from aeroexp.tasks.tracking.geometry import centre_error, overlap
from tests.boundary import Checked

METHODS = Path(__file__).parents[2] / "conf" / "method"
OURS = ["kcf", "kcf_wide", "dsst", "samf", "lct", "kcfdp", "sea_tracker", "hybrid_tracker"]
ALL = [*OURS, "opencv_kcf", "opencv_csrt", "nanotrack", "vittrack"]
WEIGHTS = {"nanotrack": "nanotrack", "vittrack": "vittrack", "hybrid_tracker": "nanotrack"}


@pytest.fixture
def build(real_data):
    def tracker(name, *overrides):
        with initialize_config_dir(str(METHODS), version_base=None):
            config = compose(name, list(overrides))
        if name in WEIGHTS:
            config.weights = real_data(f"weights/{WEIGHTS[name]}")
        return instantiate(config, _convert_="all")

    return tracker


def texture(seed, blocks, low, high):
    values = np.random.default_rng(seed).integers(low, high, (*blocks, 3), np.uint8)
    return cv2.resize(values, (320, 240), interpolation=cv2.INTER_NEAREST)


SEA = cv2.GaussianBlur(texture(0, (30, 40), (20, 60, 100), (70, 120, 170)), (0, 0), 2)
BOAT = texture(1, (4, 5), (120, 0, 0), (256, 256, 200))


def scene(box, visible=True):
    x, y, width, height = box
    placing = np.array(
        [[width / 80, 0, x + width / 160 - 0.5], [0, height / 60, y + height / 120 - 0.5]]
    )
    frame = SEA.copy()
    if visible:
        small = cv2.resize(BOAT, (80, 60), interpolation=cv2.INTER_AREA)
        cv2.warpAffine(small, placing, (320, 240), frame, borderMode=cv2.BORDER_TRANSPARENT)
    frame.flags.writeable = False
    return frame


def path(first, last, frames):
    return np.linspace(first, last, frames)


def follow(tracker, frames, first_box):
    frames = iter(frames)
    tracker.init(next(frames), tuple(map(float, first_box)))
    return np.array([first_box, *map(tracker.update, frames)], float)


@pytest.mark.parametrize("name", [name for name in ALL if name != "kcf_wide"])
@pytest.mark.parametrize("colour", [True, False])
def test_follows_a_moving_target(build, name, colour):
    truth = path((100, 120, 40, 30), (140, 100, 40, 30), 16)
    frames = [scene(box) if colour else scene(box)[..., 0] for box in truth]
    errors = centre_error(follow(build(name), frames, truth[0]), truth)
    assert errors.max() < (2.5 if name in ("dsst", "sea_tracker", "hybrid_tracker") else 5)


@pytest.mark.parametrize("name", ["kcf", "samf", "lct"])
def test_a_filter_can_place_the_target_between_cells(build, name):
    truth = path((100, 120, 40, 30), (140, 100, 40, 30), 16)
    boxes = follow(build(name, "as_released=false"), map(scene, truth), truth[0])
    assert centre_error(boxes, truth).max() < 2.5


@pytest.mark.parametrize(("side", "step"), [(40, 4), (110, 8)])
def test_kcf_moves_by_whole_cells_which_are_doubled_for_a_large_target(build, side, step):
    truth = path((60, 60, side, side), (100, 80, side, side), 12)
    steps = np.diff(follow(build("kcf"), map(scene, truth), truth[0])[:, :2], axis=0)
    assert steps.any() and not (steps % step).any()


def test_the_wide_window_catches_a_jolt_that_kcf_misses(build):
    box = (140, 100, 30, 24)
    frames = [scene(box), np.roll(scene(box), 40, axis=0)]
    assert follow(build("kcf_wide"), frames, box)[1, :2] == pytest.approx((140, 140), abs=1)
    assert follow(build("kcf"), frames, box)[1, 1] < 131


@pytest.mark.parametrize("name", ["dsst", "samf", "lct", "sea_tracker", "hybrid_tracker"])
@pytest.mark.parametrize("direction", [1, -1])
def test_follows_a_change_of_scale(build, name, direction):
    truth = path((140, 100, 40, 30), (132, 94, 56, 42), 36)[::direction]
    boxes = follow(build(name), map(scene, truth), truth[0])
    assert boxes[-1, 2:] == pytest.approx(truth[-1, 2:], rel=0.08)


@pytest.mark.parametrize("name", ["kcfdp", "sea_tracker", "hybrid_tracker"])
def test_follows_a_change_of_aspect_ratio(build, name):
    truth = path((130, 100, 60, 30), (140, 95, 40, 40), 40)
    width, height = follow(build(name), map(scene, truth), truth[0])[-1, 2:]
    assert width / height < 1.3


@pytest.mark.parametrize("name", ["lct", "sea_tracker"])
def test_finds_a_target_that_reappears_elsewhere(build, name):
    before, after = (100, 100, 32, 24), (164, 100, 32, 24)
    frames = [scene(before)] * 8 + [scene(before, visible=False)] * 3 + [scene(after)] * 30
    tracker = build(name, *(["redetection_window=2"] if name == "lct" else []))
    assert overlap(follow(tracker, frames, before)[-1], np.array(after)) > 0.7
    assert overlap(follow(build("kcf"), frames, before)[-1], np.array(after)) == 0


def test_sea_tracker_needs_camera_motion_to_ride_out_shake(build):
    box = np.array([60, 110, 16, 10])
    motions = SeaShake(shift=0.1).motions("test", 20, 320, 240)
    frames = [cv2.warpAffine(scene(box), m, (320, 240), borderMode=1) for m in motions]
    truth = motions @ [67.5, 114.5, 1]
    truth = np.column_stack([truth - (7.5, 4.5), np.tile(box[2:], (20, 1))])
    assert centre_error(follow(build("sea_tracker"), frames, box), truth).max() < 1.5
    unaided = follow(build("sea_tracker", "camera_motion=false"), frames, box)
    assert centre_error(unaided, truth).max() > 10


HARD = {
    "leaves the frame": lambda: path((270, 100, 30, 20), (400, 100, 30, 20), 16),
    "shrinks to a pixel": lambda: path((150, 100, 12, 9), (155, 104, 1, 1), 12),
    "starts as a speck": lambda: [(150, 100, 0.5, 0.5)] * 3,
    "starts half outside": lambda: [(-20, -10, 40, 30)] * 3,
    "starts outside": lambda: [(400, 300, 40, 30)] * 3,
    "is a line": lambda: [(10, 100, 300, 1)] * 3,
    "is a pole": lambda: [(100, 10, 2, 220)] * 3,
    "outgrows the frame": lambda: [(-10, -10, 340, 260)] * 3,
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize("case", HARD)
def test_survives_a_target_that(build, name, case):
    truth = HARD[case]()
    boxes = follow(build(name), map(scene, truth), truth[0])
    assert np.isfinite(boxes).all()
    assert (boxes[:, 2:] > 0).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", OURS)
@pytest.mark.parametrize("level", [0, 128])
def test_survives_blank_frames(build, name, level):
    box, blank = (100, 100, 40, 30), np.full((240, 320, 3), level, np.uint8)
    assert np.isfinite(follow(build(name), [blank, blank, scene(box)], box)).all()
    assert np.isfinite(follow(build(name), [scene(box), blank, blank], box)).all()


@pytest.mark.parametrize("name", OURS)
def test_copies_are_independent_and_init_starts_afresh(build, name):
    truth = path((100, 120, 40, 30), (110, 115, 42, 30), 5)
    frames, method = [scene(box) for box in truth], build(name)
    alone = follow(copy.deepcopy(method), frames, truth[0])
    used, other = copy.deepcopy(method), copy.deepcopy(method)
    follow(used, frames[::-1], (10, 10, 20, 50))
    used.init(frames[0], tuple(truth[0]))
    other.init(frames[0], (200, 30, 40, 30))
    beside = [(other.update(frame), used.update(frame))[1] for frame in frames[1:]]
    np.testing.assert_array_equal(beside, alone[1:])


RELEASED = {"as_released", "template_sides"}  # stored runs lack the first, and get the old default
DIFFERING = {"kcf": RELEASED, "samf": RELEASED, "lct": RELEASED, "kcf_wide": {"window", *RELEASED}}


@pytest.mark.parametrize("name", OURS)
def test_config_states_the_defaults_of_the_class(build, name):
    tracker = build(name)
    settings = {k: tuple(v) if isinstance(v, list) else v for k, v in vars(tracker).items()}
    defaults = {f.name: f.default for f in fields(tracker) if f.default is not MISSING}
    assert {k for k, v in defaults.items() if settings[k] != v} == DIFFERING.get(name, set())


def test_sea_kcf_is_the_papers_method_and_its_class_defaults_are_the_refined_one(build):
    paper, refined = build("sea_kcf"), build("sea_kcf_refined")
    assert not (paper.hough or paper.check_peak or paper.segmenter.relative_to_first)
    assert paper.segmenter.clutter == paper.segmenter.histogram_rate == 1
    assert refined == type(refined)(kcf=refined.kcf)


@pytest.mark.parametrize(
    ("name", "least"),
    [("kcf", 0.323), ("dsst", 0.337), ("samf", 0.519), ("lct", 0.555), ("sea_tracker", 0.6)],
)
def test_auc_on_otb(build, real_data, name, least):
    """The baselines' floors are 0.05 under the AUC of their authors' own boxes."""
    otb = SequenceFolder(real_data("otb"), frame_ranges={"Football1": (1, 74)}, otb_rules=True)
    rows = Checked(otb.task).evaluate(build(name), otb, None, "test")
    assert otb.task.metrics["success_auc"].compute(rows, unweighted) >= least
