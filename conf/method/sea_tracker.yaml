# Tracking, our best without weights: camera motion, a background-aware filter, colour, free aspect, re-detection
_target_: aeroexp.tasks.tracking.methods.sea_tracker.SeaTracker
margin: 3.0 # the search window is the target plus this many times its √area
template_side: 124 # √area in pixels that the window is resampled to
label_sigma: 0.08 # width of the wanted response, over the target's √area
regularisation: 1.0 # λ
learning_rate: 0.025 # weight of each new frame in the models
colour_weight: 1.0 # of the colour histograms, over the filter's usual peak
doubt_below: 0.7 # confidence under which it learns less and searches a second window
lost_below: 0.35 # confidence under which it learns nothing and coasts
found_above: 0.55 # confidence that the second window needs to take over
camera_motion: true # follow the whole frame's shift and roll
free_aspect: true # let width and height change apart
