import io
import json

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

from aeroexp.errors import UserError
from aeroexp.store import saved
from aeroexp.tasks.classification.methods.estimator import OnFeatures

IMAGES = np.random.default_rng(0).integers(0, 255, (30, 8, 8, 3), np.uint8)
LABELS = np.array(list("abc") * 10)
PLAIN = [RidgeClassifier(), LogisticRegression(), LinearSVC(), SVC(), KNeighborsClassifier()]
PLAIN += [LinearDiscriminantAnalysis(), make_pipeline(StandardScaler(), PCA(3), GaussianNB())]
OTHERS = [RandomForestClassifier(3), CalibratedClassifierCV(RidgeClassifier(), cv=2)]


def fitted(estimator):
    return OnFeatures(estimator, feature_options={"size": 4}).fit(IMAGES, LABELS)


@pytest.mark.parametrize("estimator", PLAIN + OTHERS, ids=lambda each: type(each).__name__)
def test_an_estimator_comes_back_with_the_very_same_scores(estimator):
    method = fitted(estimator)
    name, content = saved.serialise(method)
    assert saved.foreign_code(name, content) == []
    assert ("method.skops" in np.load(io.BytesIO(content))) == (estimator in OTHERS)
    before, after = (
        each.decision_function(IMAGES) for each in (method, saved.deserialise(name, content))
    )
    np.testing.assert_array_equal(after, before, strict=True)


@pytest.mark.parametrize("path", ["subprocess.Popen", "sklearn.utils.Bunch", "sklearn.base.clone"])
def test_nothing_but_an_estimator_is_made_in_an_estimators_place(path):
    name, content = saved.serialise(fitted(RidgeClassifier()))
    arrays = dict(np.load(io.BytesIO(content)))
    tree = json.loads(arrays["method.json"].tobytes())
    tree["arguments"]["estimator"]["path"] = path
    arrays["method.json"] = np.frombuffer(json.dumps(tree).encode(), np.uint8)
    np.savez(file := io.BytesIO(), **arrays)
    with pytest.raises(UserError, match="no scikit-learn estimator"):
        saved.deserialise(name, file.getvalue())
