# Dense SIFT and Hu's moments in one linear SVM
_target_: aeroexp.tasks.classification.methods.sift_hu_svm.SiftHuSvm
feature_options: {words: 32, pyramid: [1, 2]} # of dense SIFT
hu_weight: 0.1 # the length of the seven moments, beside SIFT's 1
laps: 12 # augmented passes over the training set
balance_groups: true # draw a group of n near-copies as often as √n lone images
C: 10.0 # the cost of a margin violation
seed: ${seed} # of the dense-SIFT codebook
