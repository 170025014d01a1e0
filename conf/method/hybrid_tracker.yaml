# Tracking, our own best: a correlation filter on every frame, and NanoTrack's network on some
_target_: aeroexp.tasks.tracking.methods.hybrid_tracker.HybridTracker
weights: ${data_dir:}/weights/nanotrack # the folder that `aeroexp data fetch nanotrack` fills
network_share: 0.45 # calls of the network that each frame earns; this bounds the time
network_every: 6 # frames between two calls while the filter is confident
doubt_below: 0.4 # the filter's confidence under which the network is called at once
margin: 2.75 # the filter's window is the target plus this many times its √area
template_side: 112 # √area in pixels that the filter's window is resampled to
learning_rate: 0.04 # weight of each new frame in the filters
