# Tracking: a linear correlation filter for position and a second one for scale (Danelljan et al.)
_target_: aeroexp.tasks.tracking.methods.dsst.Dsst
window: 2.0 # the search window's sides over the target's
cell: 1 # pixels on a HOG cell's side
label_sigma: 0.0625 # width of the wanted response, over the target's √area
regularisation: 1.0e-2 # λ
learning_rate: 0.025 # weight of each new frame in the model
scales: 33 # levels of the scale pyramid
scale_step: 1.02 # between two levels
template_sides: [32, 64] # a window whose √area in pixels is outside this range is resampled into it
