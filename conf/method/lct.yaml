# Tracking: KCF with a long-term filter, a scale filter and re-detection (Ma et al.)
defaults: [kcf, _self_]
_target_: aeroexp.tasks.tracking.methods.lct.Lct
window: 2.8
kernel_sigma: 1.0
learning_rate: 0.01
scales: 33 # levels of the scale pyramid
scale_step: 1.02 # between two levels
lost_below: 0.25 # a long-term peak under this starts re-detection; the authors' release has 0.15
trusted_above: 0.38 # a long-term peak over this trains the long-term filter and the detector
redetection_window: 1.2 # the detector's window over the search window
redetection_gain: 1.5 # how many times higher a re-detection's long-term peak must be
