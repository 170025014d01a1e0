# SSIM buckets alone: a bucket scores each class by its share.
_target_: aeroexp.tasks.classification.methods.ssim_buckets.SsimBuckets
buckets: 4 # k
ssim_size: 32 # SSIM is taken on grey thumbnails of this many pixels a side
seed: ${seed} # of the first centroids
