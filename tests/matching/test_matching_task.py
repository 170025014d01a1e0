from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from aeroexp.errors import UserError
from aeroexp.io.images import read_image, write_image
from aeroexp.papers.scene_matching import figures as paper
from aeroexp.store.names import path_of
from aeroexp.tasks.drawing import NothingToDraw, Style, house_style, rendered
from aeroexp.tasks.matching import figures, usage
from aeroexp.tasks.matching.augmentation import PatchRotation
from aeroexp.tasks.matching.datasets.folder import PairFolder
from aeroexp.tasks.matching.datasets.synthetic import SyntheticPairs
from aeroexp.tasks.matching.methods.gradient_mi import GradientMI
from aeroexp.tasks.matching.methods.krawtchouk_bp import KrawtchoukBP
from aeroexp.tasks.matching.methods.nearest_patch import NearestPatch
from aeroexp.tasks.matching.methods.structure_correlation import StructureCorrelation
from aeroexp.tasks.matching.metrics import METRICS
from aeroexp.tasks.matching.task import Matching
from aeroexp.tasks.metrics import unweighted
from aeroexp.trainers.trainer import Trainer
from tests.boundary import Checked

TASK = Checked(Matching())
TIGHT = SyntheticPairs(count=2, frames=1, size=(128, 128), patches=4)  # every answer is (0, 0)
SMALL = SyntheticPairs(count=4, frames=1, size=(220, 180), patches=3)


class Answers:
    """A user's method, which returns what it is told to, and scribbles on its inputs."""

    def __init__(self, answer):
        self.answer, self.brightness = answer, []

    def locate(self, reference, patch):
        self.brightness.append(min(reference.mean(), patch.mean()))
        reference[:], patch[:] = 0, 0
        return self.answer


def run_of(method, dataset, augmentation):
    curve = []
    trainer = Trainer(
        log=lambda values, step: curve.extend((k, step, v) for k, v in values.items())
    )
    TASK.fit(method, dataset, augmentation, trainer)
    predictions = TASK.evaluate(method, dataset, augmentation, "test")
    attached = TASK.attachments(method, dataset, augmentation, predictions)
    return SimpleNamespace(
        method=type(method).__name__,
        dataset="pairs",
        style=Style.numbered(0),
        seed=0,
        config={"augmentation": augmentation and {"_target_": path_of(type(augmentation))}},
        predictions=predictions,
        metrics=attached.scalars,
        exhibits=attached.exhibits,
        curves=pd.DataFrame(curve, columns=["name", "step", "value"]),
    )


@pytest.fixture(scope="module")
def known_run():
    dataset = SyntheticPairs(protocol="known", count=2, patches=(3, 1), frames=8)
    return run_of(KrawtchoukBP(), dataset, PatchRotation())


@pytest.mark.parametrize(
    ("answer", "rate", "error"), [((3, 4), 1, 5), ([0, -5.01], 0, 5.01), (np.zeros(2, int), 1, 0)]
)
def test_a_plain_pair_is_scored_by_its_distance(answer, rate, error):
    method = TASK.adopt(Answers(answer))
    table = TASK.evaluate(method, TIGHT, None, "test")
    scores = [metric.compute(table, unweighted).item() for metric in METRICS.values()]
    assert scores == pytest.approx([rate, error, rate])
    assert table[["dx", "dy"]].iloc[0].tolist() == list(answer) and min(method.brightness) > 0


@pytest.mark.parametrize("answer", [None, 3, (1, 2, 3), (np.nan, 0), ("a", "b"), "12"])
def test_a_bad_answer_is_explained(answer):
    with pytest.raises(UserError, match=r"Answers\.locate must return"):
        TASK.evaluate(Answers(answer), TIGHT, None, "test")


def test_a_method_that_breaks_the_interface_is_told_how():
    with pytest.raises(UserError, match=r"locate\(reference, patch\)"):
        TASK.adopt(SimpleNamespace(locate=lambda patch: (0, 0)))
    with pytest.raises(UserError, match=r"fit\(examples\)"):
        TASK.adopt(SimpleNamespace(locate=lambda a, b: (0, 0), fit=lambda x, y: None))


def test_a_method_that_learns_needs_training_scenes():
    with pytest.raises(UserError, match="needs training patches"):
        TASK.fit(NearestPatch(), replace(TIGHT, count=1), None, Trainer())


def test_a_run_repeats_exactly_and_rotation_0_is_the_clean_test():
    method = GradientMI(particles=10, iterations=3)
    clean = TASK.evaluate(method, SMALL, None, "test")
    turned = TASK.evaluate(method, SMALL, PatchRotation(), "test")
    upright = turned[turned["condition"] == "rotation_0"].reset_index(drop=True)
    varying = ["condition", "latency_ms"]
    assert len(turned) == 4 * len(clean)
    pd.testing.assert_frame_equal(upright.drop(columns=varying), clean.drop(columns=varying))


def test_an_own_augmentation_needs_only_test():
    class Blank:
        conditions = ("blank",)

        def test(self, query, condition):
            return replace(query, infrared=np.zeros_like(query.infrared))

    assert not TASK.evaluate(StructureCorrelation(), SMALL, Blank(), "test")["confidence"].any()


def test_table1_shows_invariance_for_an_object_and_none_for_a_fresh_cut(known_run):
    table = paper.descriptors([known_run]).set_index(["Case", "Patch", "Change"]).astype(float)
    drift = (table - table.groupby(["Case", "Patch"]).transform("first")).abs().max(axis=1)
    assert table.shape == (24, 6)
    assert drift["object on black"].max() < 0.1 and drift["cut afresh"].max() > 0.5
    assert list(paper.descriptors([known_run], "y"))[3] == "y1"


def test_positions_and_errors_come_from_the_first_test_frames(known_run):
    positions, errors = paper.positions([known_run]), paper.signed_errors([known_run])
    assert positions["Patch"].tolist() == [
        *(f"scene00, frame 8, patch {number}" for number in (1, 2, 3)),
        "scene01, frame 8, patch 1",
    ]
    assert positions["True"].equals(positions["KrawtchoukBP"])
    assert set(errors["Rotation 0°"]) == {"0, 0"} and "Rotation 15°" in errors


def test_figures_are_drawn_for_the_papers_method_and_for_a_users(known_run):
    own = run_of(Answers((-40, 900)), SMALL, None)
    with house_style():
        for draw in (figures.pair, paper.rotated_patches, paper.studied_patches):
            assert all(draw([run]).axes[0].images for run in (known_run, own))
        assert len(paper.training_curve([own, known_run]).axes[0].lines) == 1
        assert len(figures.error_curves([own, known_run]).axes[0].lines) == 2
        assert len(figures.run_figures(known_run)["errors"].axes[0].lines) == 4
        assert rendered(figures.worst_cases([own]), "png").startswith(b"\x89PNG")
    for draw in (paper.training_curve, paper.descriptors):
        with pytest.raises(NothingToDraw):
            draw([own])


def test_predict_writes_a_table_and_a_picture(pair, tmp_path):
    visible, infrared = pair
    write_image(tmp_path / "in" / "scene.png", visible)
    write_image(tmp_path / "in" / "=1+1.png", infrared[40:168, 90:218])
    deep = 30000 + infrared[10:138, 20:148, 0].astype(np.uint16)
    Image.fromarray(deep).save(tmp_path / "in" / "deep.tif")
    options = {"reference": str(tmp_path / "in" / "scene.png")}
    csv, picture = usage.predict(StructureCorrelation(), tmp_path / "in", tmp_path, **options)
    table = pd.read_csv(csv).set_index("path")[["x", "y"]].round()
    assert table.T.to_dict("list") == {"'=1+1.png": [90, 40], "deep.tif": [20, 10]}
    assert read_image(picture)[40, 200].tolist() == [255, 200, 0]


def test_predict_names_a_patch_that_is_too_large_and_spares_its_inputs(pair, tmp_path):
    small, large = tmp_path / "small.png", tmp_path / "large.png"
    write_image(small, pair[0][:100])
    write_image(large, pair[1])
    with pytest.raises(UserError, match=r"large\.png: The patch, 300 x 220 pixels, is larger"):
        usage.predict(Answers((0, 0)), large, tmp_path, reference=str(small))
    with pytest.raises(UserError, match="would replace an input"):
        usage.predict(Answers((0, 0)), small, tmp_path / "large.csv", reference=str(large))


def test_serving_answers_as_the_evaluation_does():
    queries = SMALL.queries(SMALL.items("test")[:3])
    files = [
        [cv2.imencode(".png", i[..., ::-1])[1].tobytes() for i in (q.visible, q.patch())]
        for q in queries
    ]
    served = usage.serve(
        StructureCorrelation(), pd.DataFrame(files, columns=["reference", "patch"])
    )
    evaluated = TASK.evaluate(StructureCorrelation(), SMALL, None, "test").head(3)
    np.testing.assert_array_equal(served[["x", "y"]], evaluated[["found_x", "found_y"]])
    with pytest.raises(UserError, match="Row 0 of `reference`"):
        usage.serve(StructureCorrelation(), pd.DataFrame({"reference": ["?"], "patch": ["?"]}))


def test_inspection_counts_copies_of_a_scene_as_one(folder):
    found = usage.inspect(PairFolder(root=folder))
    assert found.counts["scenes"].sum() == 4 and len(found.samples) == 8
    write_image(folder / "visible" / "b.png", read_image(folder / "visible" / "a.png") // 2)
    assert usage.inspect(PairFolder(root=folder)).counts["scenes"].sum() == 3


def test_scenes_count_alike_in_the_scene_match_rate():
    table = pd.DataFrame({"unit": ["long"] * 9 + ["short"], "matched": [False] * 9 + [True]})
    assert METRICS["scene_match_rate"].compute(table, unweighted).item() == 0.5
