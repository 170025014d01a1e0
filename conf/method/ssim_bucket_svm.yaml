# Buckets of structurally similar images, and a linear SVM in each.
_target_: aeroexp.tasks.classification.methods.ssim_bucket_svm.SsimBucketSvm
buckets: 4 # k
ssim_size: 32 # SSIM is taken on grey thumbnails of this many pixels a side
features: dense_sift # pixels, hog or dense_sift
feature_options: {} # changes to their settings, as in +method.feature_options.words=64
C: 10.0 # the cost of a margin violation; features have unit length
solver: gram # ours, on a Gram matrix that all classes share; or liblinear. Both solve one problem.
seed: ${seed} # of the first centroids and the dense-SIFT codebook
