# A scikit-learn classifier, on HOG features.
_target_: aeroexp.tasks.classification.methods.estimator.OnFeatures
features: hog # pixels, hog or dense_sift
estimator:
  _target_: sklearn.ensemble.RandomForestClassifier
  n_estimators: 50
