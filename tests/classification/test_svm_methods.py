import time

import numpy as np
import pytest
from scipy.special import expit
from sklearn.svm import LinearSVC

from aeroexp import resources
from aeroexp.errors import UserError
from aeroexp.provenance.cache import relocated
from aeroexp.store import saved
from aeroexp.tasks.classification.datasets.caltech101 import Caltech101
from aeroexp.tasks.classification.datasets.spacecraft_synthetic import SpacecraftSynthetic
from aeroexp.tasks.classification.images import Images, Item
from aeroexp.tasks.classification.methods.linear_svm import LinearSvm
from aeroexp.tasks.classification.methods.ssim_bucket_svm import SsimBucketSvm
from aeroexp.tasks.classification.methods.ssim_buckets import SsimBuckets
from aeroexp.tasks.classification.methods.svm import Svm
from aeroexp.tasks.classification.scoring import classify, one_against_rest
from aeroexp.tasks.classification.task import Classification

SMALL_SIFT = {"sizes": [48, 32], "words": 4, "dimensions": 8}


@pytest.fixture(scope="module")
def craft():
    dataset = SpacecraftSynthetic(8, 0, 4, size=64)
    return dataset.part("train"), dataset.part("test")


@pytest.mark.parametrize("C", [0.1, 10])
@pytest.mark.parametrize("shape", [(60, 200), (300, 6)], ids=["gram", "weights"])
def test_the_solver_finds_liblinears_machine(shape, C):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=shape[0])
    vectors = (rng.normal(size=shape) + 2 * np.eye(3, shape[1])[labels] + 0.5) / shape[1] ** 0.5
    ours = LinearSvm(C).fit(vectors, one_against_rest(labels)[1])
    theirs = LinearSVC(C=C, tol=1e-8, max_iter=10**5).fit(vectors, labels)
    np.testing.assert_allclose(ours.margins(vectors), theirs.decision_function(vectors), atol=0.03)


def test_ignored_samples_have_no_say():
    rng = np.random.default_rng(0)
    vectors, targets = rng.normal(size=(50, 20)) / 4, rng.integers(-1, 2, (50, 1))
    kept = targets[:, 0] >= 0
    expected = LinearSvm().fit(vectors[kept], targets[kept]).margins(vectors)
    np.testing.assert_allclose(
        LinearSvm().fit(vectors, targets).margins(vectors), expected, atol=0.03
    )


@pytest.mark.parametrize("targets", [np.eye(3)[[0, 1, 2] * 20], np.eye(2)[[0, 1] * 30], None])
def test_both_solvers_give_one_machine(targets):
    rng = np.random.default_rng(0)
    targets = rng.integers(-1, 2, (60, 3)) * [1, 1, 0] if targets is None else targets
    vectors = rng.normal(size=(60, 40)) / 6
    margins = [
        LinearSvm(1, s).fit(vectors, targets).margins(vectors) for s in ("gram", "liblinear")
    ]
    np.testing.assert_allclose(*margins, atol=0.1)


def test_buckets_are_charged_one_decoding(craft, tmp_path):
    train, _ = craft

    def slowly(item):
        return Item(item.id, None, lambda: time.sleep(0.02) or item.load())

    images = Images(map(slowly, train.images.items))
    times = SsimBucketSvm(2, features="pixels").fit(images, train.labels).scalars()
    assert times["features_seconds"] > 0.02 * len(images) > 2 * times["clustering_seconds"]


def test_one_bucket_is_one_svm(craft):
    train, test = craft
    margins = Svm("hog").fit(train.images, train.labels).decision_function(test.images)
    bucket = SsimBucketSvm(1, features="hog").fit(train.images, train.labels)
    np.testing.assert_allclose(bucket.predict_proba(test.images), expit(margins), atol=1e-6)


def test_buckets_with_one_class_or_no_image(picture):
    images = [picture("x")] * 3 + [picture("y")] * 4
    labels = np.array(list("aaabbbc"))
    shares = SsimBuckets(50).fit(images, labels).predict_proba([picture("x"), picture("y")])
    assert shares.tolist() == [[1, 0, 0], [0, 0.75, 0.25]]
    method = SsimBucketSvm(50, features="pixels").fit(images, labels)
    assert method.predict([picture("x"), picture("y")]).tolist() == ["a", "b"]
    np.testing.assert_allclose(
        method.predict_proba([picture("x")]), expit([[1, -1, -1]]), atol=1e-6
    )


@pytest.mark.parametrize(
    "build",
    [
        SsimBuckets,
        lambda: Svm("pixels"),
        lambda: Svm("hog"),
        lambda: SsimBucketSvm(2, feature_options=SMALL_SIFT),
    ],
)
def test_scores_are_the_same_cold_cached_threaded_and_reloaded(build, craft, tmp_path):
    train, test = craft
    with relocated(tmp_path):
        cold = build().fit(train.images, train.labels)
        expected = classify(Classification().check_method(cold), test.images)[1]
        cached = build().fit(train.images, train.labels)
        with resources.using(resources.Resources(workers=3)):
            threaded = build().fit(list(train.images), list(train.labels))
        reloaded = saved.deserialise(*saved.serialise(cold))
        for method in (cached, threaded, reloaded):
            for images in (test.images, Images.of(list(test.images))):
                np.testing.assert_array_equal(
                    classify(Classification().check_method(method), images)[1], expected
                )


def test_an_image_is_described_once_for_all_methods_and_seeds(craft, tmp_path):
    train, loads = craft[0], []

    def counted(item):
        return Item(item.id, item.key, lambda: loads.append(item.id) or item.load())

    images = Images(map(counted, train.images.items))
    with relocated(tmp_path):
        fits = [Svm(feature_options=SMALL_SIFT, seed=s).fit(images, train.labels) for s in (0, 1)]
        fits.append(Svm(feature_options=SMALL_SIFT).fit(images[:20], train.labels[:20]))
    assert len(loads) == len(images)
    assert len({fit.features.codebook_key_ for fit in fits}) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cel": 8}, "Did you mean 'cell'"),
        ({"cell": 0}, "greater than 0"),
        ({"size": 16}, "at least"),
    ],
)
def test_bad_feature_options_are_explained(options, message):
    with pytest.raises(UserError, match=message):
        Svm("hog", options)


def test_dense_sift_reaches_its_target_on_caltech(real_data):
    options = {"exclude": ("BACKGROUND_Google",), "test_fraction": 0.5, "val_fraction": 0}
    dataset = Caltech101(root=real_data("caltech101"), **options)
    train, test = dataset.part("train"), dataset.part("test")
    method = Svm().fit(list(train.images), train.labels)
    assert (method.predict(list(test.images)) == test.labels).mean() >= 0.62
