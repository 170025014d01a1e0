# Tracking: the kernelised correlation filter on HOG, with a box of fixed size (Henriques et al.)
_target_: aeroexp.tasks.tracking.methods.kcf.Kcf
window: 2.5 # the search window's sides over the target's
cell: 4 # pixels on a HOG cell's side
label_sigma: 0.1 # width of the wanted response, over the target's √area
kernel_sigma: 0.5 # width of the Gaussian kernel
regularisation: 1.0e-4 # λ
learning_rate: 0.02 # weight of each new frame in the model
template_sides: [16, 320] # a window whose √area in pixels is outside this range is resampled into it
# As in the authors' code: move by whole cells, and halve the resolution for a target over 100 px.
as_released: true # false places the target between cells
