# Tracking: KCF whose window follows the horizon and whose box comes from segmentation (Liu et al.)
defaults:
  - kcf@kcf
  - _self_
_target_: aeroexp.tasks.tracking.methods.sea_kcf.SeaKcf
horizon: true # after a weak peak, search again where the horizon's motion puts the target
segmentation: true # after a strong peak, take the box from the segment
peak_threshold: 0.4 # what separates weak from strong
retries: 3 # windows tried after a weak peak; the best peak is kept
lost_below: 0.25 # after a jolt, nothing is learned from a peak under this
hough: false # ours: refine the line of EM and RANSAC by a Hough search in the full frame
check_peak: false # ours: drop a segment's box if KCF's peak is lower there
segmenter:
  _target_: aeroexp.tasks.tracking.methods.sea_kcf.segmenter.Segmenter
  margin: 1.6 # the crop's sides over the target's
  a: 0.9 # the spatial prior at the centre
  smoothing: 2.0 # coupling of the Markov random field; 0 switches it off
  trim: 0.04 # share of the product's mass left outside each side of the segment's box
  largest_step: 0.15 # how far a side may be asked to move in a frame, over the box's size
  size_rate: 0.1 # share of that step taken by the size
  centre_rate: 0.05 # and by the centre
  bsds500: null # a BSDS500 folder to train the forest on; null trains it on generated scenes
  clutter: 1.0 # ours, if under 1: drop a segment with more of its mass than this on the crop's rim
  relative_to_first: false # ours: keep the gap between the first box and its segment
  histogram_rate: 1.0 # ours, if under 1: the weight of each frame in running colour histograms
