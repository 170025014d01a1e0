import copy

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.metrics import mutual_info_score

from aeroexp.errors import UserError
from aeroexp.store import saved
from aeroexp.tasks.matching.augmentation import PatchRotation
from aeroexp.tasks.matching.datasets.folder import PairFolder
from aeroexp.tasks.matching.datasets.synthetic import SyntheticPairs
from aeroexp.tasks.matching.match import Match
from aeroexp.tasks.matching.methods.gradient_mi import GradientMI
from aeroexp.tasks.matching.methods.gradient_mi.mutual_information import gradient_mi, prepare
from aeroexp.tasks.matching.methods.krawtchouk_bp import KrawtchoukBP
from aeroexp.tasks.matching.methods.krawtchouk_bp.network import BPNetwork, error_and_gradients
from aeroexp.tasks.matching.methods.krawtchouk_bp.position_bits import PositionBits
from aeroexp.tasks.matching.methods.krawtchouk_search import KrawtchoukSearch
from aeroexp.tasks.matching.methods.ncc import NCC
from aeroexp.tasks.matching.methods.nearest_patch import NearestPatch
from aeroexp.tasks.matching.methods.structure_correlation import StructureCorrelation
from aeroexp.tasks.matching.methods.structure_correlation.field_search import FieldSearch
from aeroexp.tasks.matching.methods.structure_correlation.orientation import orientation_field
from aeroexp.tasks.matching.methods.wavelet_hu import WaveletHu
from aeroexp.tasks.matching.queries import Query
from aeroexp.tasks.matching.task import Examples, Matching
from aeroexp.trainers.trainer import Trainer
from aeroexp.vision.greyscale import grey
from tests.boundary import Checked

SEARCHERS = [
    NCC(),
    GradientMI(),
    WaveletHu("grey"),
    WaveletHu(),
    KrawtchoukSearch(source="grey"),
    KrawtchoukSearch(),
    StructureCorrelation(),
    StructureCorrelation(max_rotation=0),
]
KNOWN = SyntheticPairs(protocol="known", count=2, patches=(3, 1), frames=16)


@pytest.fixture(scope="module")
def learners():
    examples = list(Examples(KNOWN, KNOWN.items("train"), None))
    return [m.fit(examples) for m in (KrawtchoukBP(), NearestPatch(), NearestPatch("invariants"))]


@pytest.mark.parametrize("method", [m for m in SEARCHERS if getattr(m, "source", "") != "edges"])
def test_a_patch_of_the_reference_itself_is_found(method, pair):
    x, y = method.locate(pair[0], pair[0][40:168, 84:180])
    assert (x, y) == pytest.approx((84, 40), abs=0.5)


@pytest.mark.parametrize("method", [WaveletHu(), KrawtchoukSearch()])
def test_moments_of_edges_survive_a_reversed_contrast(method):
    image = np.full((200, 260), 200, np.uint8)
    for corner in np.random.default_rng(1).integers(0, 240, (30, 2)).tolist():
        cv2.circle(image, corner, 6 + corner[0] % 15, 40, cv2.FILLED)
    assert method.locate(image, 255 - image[36:164, 60:188]) == pytest.approx((60, 36), abs=10)


def test_a_flat_patch_has_no_confidence(learners, pair):
    for method in SEARCHERS + learners:
        for level in (0, 90, 255):
            found = method.locate(pair[0], np.full((128, 128, 3), level, np.uint8))
            assert found.confidence == 0 and np.isfinite(found).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(220, 300), (219, 299), (16, 16), (17, 300), (220, 33)])
def test_any_patch_that_fits_gets_an_answer_in_range(shape, learners, pair):
    visible, patch = pair[0], pair[1][: shape[0], : shape[1]]
    for method in SEARCHERS + learners:
        for reference in (visible, np.zeros_like(visible)):
            x, y = method.locate(reference, patch)
            assert 0 <= x <= 300 - shape[1] and 0 <= y <= 220 - shape[0]


def test_grey_arrays_give_the_answers_of_their_rgb_copies(learners, pair):
    reference, patch = grey(pair[0]), grey(pair[1])[30:158, 50:178]
    coloured = [cv2.cvtColor(image, cv2.COLOR_GRAY2RGB) for image in (reference, patch)]
    for method in SEARCHERS + learners:
        assert method.locate(reference, patch) == method.locate(*coloured)


def test_bad_arrays_are_explained(learners, pair):
    for method in SEARCHERS + learners:
        with pytest.raises(UserError, match="larger than the reference"):
            method.locate(pair[0][:100], pair[1][:128, :128])
        with pytest.raises(UserError, match=r"patch must be a uint8 array.*uint16"):
            method.locate(pair[0], pair[1][:128, :128].astype(np.uint16))


@pytest.mark.parametrize("angle", [0, 5, -7.5, 11, -15])
def test_structure_correlation_finds_place_and_angle_across_modalities(angle, pair):
    query = Query("a", "a", *pair, x=91, y=43, size=128, angle=angle)
    found = StructureCorrelation().locate(query.visible, query.patch())
    assert found == pytest.approx((91, 43), abs=1)
    assert found.angle == pytest.approx(angle, abs=1.1) and found.confidence > 0.3


def test_structure_correlation_can_search_the_whole_circle(pair):
    patch = Query("a", "a", *pair, x=90, y=40, size=128, angle=130).patch()
    found = StructureCorrelation(max_rotation=180).locate(pair[0], patch)
    assert (*found, found.angle) == pytest.approx((90, 40, 130), abs=1)


def test_structure_correlation_resolves_half_pixels(pair):
    patch = cv2.getRectSubPix(pair[0], (128, 128), (70.5 + 63.5, 31.5 + 63.5))
    assert StructureCorrelation().locate(pair[0], patch) == pytest.approx((70.5, 31.5), abs=0.35)


def test_a_patch_from_elsewhere_gets_little_confidence(pair):
    ((_, other),) = SyntheticPairs().scenes()[1].frames([0])
    assert StructureCorrelation().locate(pair[0], other[:128, :128]).confidence < 0.2


def test_structure_correlation_holds_its_score_on_roadscenes_tuning_half(real_data):
    folders = {"infrared": "cropinfrared", "visible": "crop_LR_visible"}
    dataset = PairFolder(root=real_data("roadscene"), patches=8, **folders)
    table = Checked(Matching()).evaluate(StructureCorrelation(), dataset, PatchRotation(), "val")
    assert table["matched"].mean() > 0.88


def test_the_field_is_the_doubled_angle_whatever_the_polarity():
    ys, xs = np.mgrid[:20, :20]
    ramp = (2 * xs + 4 * ys).astype(np.uint8)
    for image in (ramp, 255 - ramp):
        cell = complex(*orientation_field(image)[5, 5])
        assert np.angle(cell) == pytest.approx(2 * np.arctan2(4, 2), abs=1e-5)


def test_margins_move_no_score(pair):
    field = orientation_field(pair[0])
    template = np.pad(field[:30, 110:], ((5, 5), (7, 7), (0, 0)))
    scores = FieldSearch(field, (30, 40), (7, 5)).scores(template)
    assert np.unravel_index(scores.argmax(), scores.shape) == (0, 110)


@pytest.mark.parametrize("row_step", [1, 3])
def test_gradient_mi_agrees_with_a_direct_computation(row_step, pair):
    image, patch = grey(pair[0]), grey(pair[1])[20:84, 30:110]
    corners = np.array([[30, 20], [0, 0], [220, 156]])

    def parts(pixels):
        values = pixels.astype(float)
        dy, dx = np.gradient(np.pad(cv2.GaussianBlur(values, (13, 13), 1.5), 1, "reflect"))
        gradient = (dx + 1j * dy)[1:-1, 1:-1]
        levels = np.floor((values - values.min()) * 16 / (np.ptp(values) + 1))
        return levels, gradient / abs(gradient).mean()

    expected = []
    b, gradient_b = (part[::row_step] for part in parts(patch))
    for x, y in corners:
        a, gradient_a = (part[y : y + 64 : row_step, x : x + 80] for part in parts(image))
        alpha = np.angle(gradient_a) - np.angle(gradient_b)
        weight = (np.cos(alpha) ** 2 * np.minimum(abs(gradient_a), abs(gradient_b))).sum()
        expected.append(mutual_info_score(a.ravel().astype(int), b.ravel().astype(int)) * weight)
    found = gradient_mi(prepare(image, 16, 1.5), prepare(patch, 16, 1.5), corners, 16, row_step)
    assert found == pytest.approx(expected, rel=1e-3)


@given(st.integers(2, 9000), st.integers(2, 9000), st.sampled_from(["binary", "gray"]), st.data())
def test_position_bits_survive_a_round_trip(width, height, coding, data):
    position = data.draw(st.tuples(st.integers(0, width - 1), st.integers(0, height - 1)))
    bits = PositionBits(width, height, coding)
    assert bits.decode(bits.encode(np.array([position]))[0] > 0.5) == position


def test_the_papers_sizes_give_its_4_8_20_network():
    targets = PositionBits(640, 720).encode(np.array([[3, 5], [600, 700]]))
    network = BPNetwork(epochs=1).fit(np.eye(2, 4), targets, Trainer())
    assert [layer.shape for layer in network.layers_] == [(4 + 1, 8), (8 + 1, 20)]


def test_back_propagation_agrees_with_finite_differences():
    rng = np.random.default_rng(0)
    layers = [rng.normal(size=(4, 5)), rng.normal(size=(6, 2))]
    batch = rng.normal(size=(7, 3)), rng.integers(0, 2, (7, 2))
    error, gradients = error_and_gradients(layers, *batch)
    direction = [rng.normal(size=layer.shape) for layer in layers]
    moved = [layer + 1e-7 * step for layer, step in zip(layers, direction, strict=True)]
    slope = sum(np.vdot(g, step) for g, step in zip(gradients, direction, strict=True))
    assert (error_and_gradients(moved, *batch)[0] - error) / 1e-7 == pytest.approx(slope, rel=1e-4)


def test_the_network_trains_to_its_target_through_the_trainer():
    curve = []
    trainer = Trainer(log=lambda values, epoch: curve.append(values["train/loss"]))
    method = KrawtchoukBP()
    assert Checked(Matching()).fit(method, KNOWN, None, trainer)
    assert curve[0] > 0.1 and curve[-1] <= 1e-4
    assert Checked(Matching()).evaluate(method, KNOWN, None, "test")["error_px"].max() == 0


def test_the_error_never_creeps_up_on_places_that_the_network_cannot_all_learn():
    for seed in range(3):
        rng, curve = np.random.default_rng(seed), []
        places = rng.choice(22, 300, p=rng.dirichlet(np.full(22, 0.5)))
        inputs = rng.normal(size=(22, 4))[places] + rng.normal(0, 0.3, (300, 4))
        trainer = Trainer(seed, lambda values, epoch, to=curve: to.append(values["train/loss"]))
        BPNetwork(epochs=3000).fit(inputs, rng.integers(2, size=(22, 20))[places], trainer)
        assert np.all(curve <= 1.04 * np.minimum.accumulate(curve))


def test_pca_agrees_with_scikit_learn(learners):
    method = learners[0]
    patches = [patch for _, patch, _ in Examples(KNOWN, KNOWN.items("train"), None)]
    pca = PCA(0.95).fit([method.of_image(patch) for patch in patches])
    np.testing.assert_allclose(abs(method.axes_), abs(pca.components_), atol=1e-6)


def test_fitted_methods_survive_saving(learners):
    (query,) = KNOWN.queries(KNOWN.items("test")[:1])
    for method in learners:
        loaded = saved.deserialise(*saved.serialise(method))
        assert loaded.locate(query.visible, query.patch()) == (query.x, query.y)


def test_a_match_is_a_pair_that_keeps_its_attributes():
    match = copy.deepcopy(Match(3, 4, confidence=0.5, angle=2))
    assert (match, match.confidence, match.angle) == ((3, 4), 0.5, 2)
