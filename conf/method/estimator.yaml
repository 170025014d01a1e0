# Any scikit-learn classifier on pixels, HOG or dense SIFT; as it stands, LIBLINEAR on HOG.
_target_: aeroexp.tasks.classification.methods.estimator.OnFeatures
estimator: # its random_state, if unset, is the run's seed
  _target_: sklearn.svm.LinearSVC
  C: 10.0
features: hog # pixels, hog or dense_sift
feature_options: {} # changes to their settings, as in +method.feature_options.cell=8
