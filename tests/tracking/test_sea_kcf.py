import math
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aeroexp.papers.sea_tracking import figures as sea_figures
from aeroexp.tasks.drawing import NothingToDraw, Style, rendered
from aeroexp.tasks.scoring import all_scores
from aeroexp.tasks.tracking import figures
from aeroexp.tasks.tracking.augmentation import SeaShake
from aeroexp.tasks.tracking.datasets.synthetic import SeaSynthetic
from aeroexp.tasks.tracking.evaluator import track
from aeroexp.tasks.tracking.methods.edges import bsds_files, default_forest, read_bsds
from aeroexp.tasks.tracking.methods.kcf import Kcf
from aeroexp.tasks.tracking.methods.sea_kcf import SeaKcf, segmentation
from aeroexp.tasks.tracking.methods.sea_kcf.horizon import Horizon, find_horizon, fit_line
from aeroexp.tasks.tracking.methods.sea_kcf.hough import refine_horizon
from aeroexp.tasks.tracking.methods.sea_kcf.segmenter import Segmenter
from aeroexp.vision.edges.boundaries import borders, boundary_f, gradient_magnitude, thin
from aeroexp.vision.edges.dead_leaves import dead_leaves
from tests.boundary import Checked

NOISE = np.random.default_rng(0).integers(-8, 9, (1080, 1920, 1)).astype(np.int16)


def refined(frame, earlier=None):
    return refine_horizon(frame, find_horizon(frame), earlier)


def run_of(method, augmentation=None, **options):
    dataset = SeaSynthetic(**{"videos": 3, "frames": 40, "seed": 7, **options})
    rows = Checked(dataset.task).evaluate(method, dataset, augmentation, "test")
    return SimpleNamespace(
        method=type(method).__name__,
        dataset="sea",
        style=Style.numbered(0),
        predictions=rows,
        metrics=all_scores(dataset.task, rows),
        exhibits=Checked(dataset.task).attachments(method, dataset, augmentation, rows).exhibits,
    )


@pytest.mark.parametrize(("middle", "degrees"), [(300.0, 0), (533.0, 4), (811.0, -7)])
def test_em_finds_a_1080p_horizon_to_a_thumbnail_row_and_hough_to_the_pixel(middle, degrees):
    truth = Horizon((960, middle), math.radians(degrees))
    sea = np.arange(1080)[:, None] + 0.5 > truth.y(np.arange(1920) + 0.5)
    frame = (np.int16([(170, 190, 220), (30, 70, 100)])[sea.view(np.uint8)] + NOISE).astype(
        np.uint8
    )
    frame[int(middle) - 60 : int(middle) + 40, 700:1100] = 240  # a ship across it
    ends = np.array([0, 1920])
    np.testing.assert_allclose(find_horizon(frame).y(ends), truth.y(ends), atol=1080 / 50)
    np.testing.assert_allclose(refined(frame).y(ends), truth.y(ends), atol=2)


def test_an_earlier_horizon_outweighs_a_deck_that_misleads_em():
    frame = np.full((270, 480, 3), 190, np.uint8)
    frame[60:] = 160
    frame[220:, :300] = 0
    assert refined(frame).middle[1] > 200
    assert refined(frame, Horizon((240, 75), 0.02)).middle[1] == pytest.approx(60, abs=1)


def test_open_water_has_no_horizon():
    assert refined((np.int16([30, 70, 100]) + NOISE).astype(np.uint8)) is None
    assert refined(np.zeros((3, 2, 3), np.uint8)) is None


def test_ransac_ignores_a_third_of_outliers():
    x = np.arange(48.0)
    y = np.where(x % 3, 0.2 * x + 5, 40 + x % 7)
    assert fit_line(x, y, 1.0, np.random.default_rng(0).random((64, 2))) == pytest.approx(
        (0.2, 5, 32)
    )


@given(*[st.floats(-300, 300)] * 3, *[st.floats(-0.5, 0.5)] * 2)
def test_a_carried_point_keeps_its_place_relative_to_the_horizon(x, y, shift, before, after):
    def relative(point, horizon):
        return (complex(*point) - complex(*horizon.middle)) * np.exp(-1j * horizon.angle)

    earlier, later = Horizon((100, 50), before), Horizon((100, 50 + shift), after)
    moved = relative(later.carry((x, y), earlier), later)
    assert moved == pytest.approx(relative((x, y), earlier), abs=1e-9)


def test_colour_codes_and_prior_are_the_papers():
    blue, grey = segmentation.colour_codes(np.uint8([[(0, 0, 255), (100, 100, 100)]]))[0]
    assert (blue, grey) == (256 * 10 + 16 * 15 + 15, 6)
    prior = segmentation.spatial_prior((41, 61), (40, 20), 0.9)
    assert [prior[20, 30], prior[20, 50], prior[10, 30], prior[0, 0]] == pytest.approx(
        [0.9, 0.5, 0.5, 0.5]
    )
    assert prior[20, 49] > 0.5 < prior[11, 30]


def test_the_random_field_fills_a_doubtful_hole():
    probability = np.full((9, 9), 0.9, np.float32)
    probability[4, 4] = 0.3
    assert segmentation.smoothed(probability, 2.0)[4, 4] > 0.5
    np.testing.assert_allclose(segmentation.smoothed(probability, 0.0), probability, rtol=1e-5)


def test_a_box_is_read_from_a_closed_outline_only():
    outline = cv2.rectangle(np.zeros((64, 64), np.float32), (10, 20), (49, 39), 1.0)
    np.testing.assert_allclose(
        segmentation.outline_box(outline, 0.04, 0.02), [10, 20, 50, 40], atol=0.3
    )
    outline[30] = 1
    assert segmentation.outline_box(outline, 0.04, 0.02) is None


def test_boundary_f_of_known_maps():
    truth = np.zeros((1, 50, 50), bool)
    truth[0, 10] = True
    edges = np.roll(truth[0], 1, axis=0).astype(np.float32)
    assert boundary_f([edges], [truth]) == 1
    edges[40] = 1
    assert boundary_f([edges], [truth]) == pytest.approx(2 / 3)


def forest_lead(examples, sigma):
    images, truths = zip(*examples, strict=True)
    ours = boundary_f([thin(default_forest().edges(image)) for image in images], truths)
    return ours - boundary_f([thin(gradient_magnitude(image, sigma)) for image in images], truths)


def test_the_forest_beats_the_gradient_on_unseen_scenes():
    scenes = [dead_leaves(97, np.random.default_rng(seed)) for seed in range(20)]
    assert forest_lead([(image, borders(segments)[None]) for image, segments in scenes], 1) > 0.03


def test_the_forest_beats_the_gradient_on_bsds500(real_data):
    examples = [
        read_bsds(*pair, "Boundaries") for pair in bsds_files(real_data("bsds500"), "test")[:15]
    ]
    assert forest_lead([(image, people > 0) for image, people in examples], 3) > 0.03


def test_with_both_parts_off_it_is_kcf():
    [sequence] = SeaSynthetic(videos=1, frames=15).sequences()
    [ours], [plain] = (track(m, sequence, ["ope"]) for m in (SeaKcf(False, False), Kcf()))
    np.testing.assert_array_equal(ours.boxes, plain.boxes)


@pytest.mark.parametrize(
    ("settings", "segmenter"),
    [
        ({"hough": False}, {}),
        ({"check_peak": False}, {}),
        ({}, {"relative_to_first": False}),
        ({}, {"histogram_rate": 1.0}),
    ],
)
def test_each_refinement_is_a_switch(settings, segmenter):
    sequence = SeaShake(shift=0.2).apply(SeaSynthetic(videos=2, frames=15).sequences()[1])
    methods = SeaKcf(), SeaKcf(**settings, segmenter=Segmenter(**segmenter))
    [on], [off] = (track(method, sequence, ["ope"]) for method in methods)
    assert not np.array_equal(on.boxes, off.boxes)


def test_the_horizon_holds_a_shaken_target():
    shake = SeaShake(shift=0.2)
    on, off = (run_of(SeaKcf(horizon), shake, frames=20).metrics for horizon in (True, False))
    assert on["precision_at_20"] > 0.95 and off["precision_at_20"] < 0.6


def test_segmentation_follows_the_size():
    on, off = (run_of(SeaKcf(segmentation=each)).metrics for each in (True, False))
    assert on["success_auc_fast"] > off["success_auc_fast"] + 0.1


@pytest.mark.parametrize(
    "box", [(30, 20, 2, 1), (-20, -20, 25, 25), (200, 200, 9, 9), (0, 0, 64, 48), (5, 5, 300, 2)]
)
@pytest.mark.parametrize("shape", [(48, 64, 3), (48, 64), (2, 3, 3)])
@pytest.mark.parametrize("ours", [True, False])
def test_odd_boxes_and_frames_give_a_usable_box(box, shape, ours):
    segmenter = Segmenter() if ours else Segmenter(clutter=1, relative_to_first=False)
    tracker = SeaKcf(peak_threshold=0, segmenter=segmenter, hough=ours, check_peak=ours)
    rng = np.random.default_rng(0)
    tracker.init(first := rng.integers(256, size=shape, dtype=np.uint8), box)
    for frame in (first, first // 2, np.zeros_like(first), np.full_like(first, 255), first):
        answer = tracker.update(frame)
        assert np.isfinite(answer).all() and min(answer[2:]) > 0


def test_figures_rank_trackers_by_their_scores():
    shake = SeaShake(shift=0.2)
    runs = [run_of(method, shake, videos=1, frames=30) for method in (Kcf(), SeaKcf())]
    legend = [text.get_text() for text in figures.plots(runs).axes[1].get_legend().get_texts()]
    assert legend == [f"{run.metrics['success_auc']:.3f}  {run.method}" for run in runs[::-1]]
    assert (
        figures.per_target(runs)["SeaKcf"].item().endswith(f"{runs[1].metrics['success_auc']:.2f}")
    )
    drawings = figures.frames, figures.plots_by_scale, figures.worst_cases
    for draw in (
        *drawings,
        sea_figures.em_iterations,
        sea_figures.horizons,
        sea_figures.segmentations,
    ):
        assert rendered(draw(runs), "png", 30).startswith(b"\x89PNG")
    with pytest.raises(NothingToDraw):
        sea_figures.horizons(runs[:1])
    with pytest.raises(NothingToDraw):
        figures.plots(runs, protocol="tre")
