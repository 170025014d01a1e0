# One linear SVM on pixels, HOG or dense SIFT.
_target_: aeroexp.tasks.classification.methods.svm.Svm
features: dense_sift # pixels, hog or dense_sift
feature_options: {} # changes to their settings, as in +method.feature_options.words=64
C: 10.0 # the cost of a margin violation; features have unit length
solver: gram # ours, on a Gram matrix that all classes share; or liblinear. Both solve one problem.
seed: ${seed} # of the dense-SIFT codebook
