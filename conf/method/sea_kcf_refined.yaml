# Tracking: sea_kcf with all of our refinements, none of which is in the paper
defaults: [sea_kcf, _self_]
hough: true
check_peak: true
segmenter:
  clutter: 0.02
  relative_to_first: true
  histogram_rate: 0.05
  size_rate: 0.4 # a segment that has passed the checks can be followed faster
  centre_rate: 0.2
