# DenseNet-40 joined with HOG and trained with centre loss (Yu, Liu and Yu)
_target_: aeroexp.tasks.classification.networks.densenet_classifier.DenseNetClassifier
hog: true # join the 3,600 HOG values to the network's 196
center_lambda: 0.01 # λ, the weight of centre loss; 0 for softmax alone
center_alpha: 0.4 # α, the rate at which the centres move

size: 176 # of the input, pixels a side
standardise: true # give each image one mean and contrast before the first convolution
stem_stride: 4 # of the 7×7 convolution; 2 costs three times as much
bottleneck: 32 # channels between a layer's 1×1 and 3×3 convolutions
feature_width: 128 # of the layer on which centre loss acts
hog_scale: 0.03 # the standard deviation of each HOG value where it joins the network's
hog_dropout: 0.5 # the share of training images that come without their HOG

epochs: 140 # at most
batch_size: 32 # images
optimizer: adamw # or sgd
learning_rate: 0.01 # at its peak
schedule: one_cycle # or constant
momentum: 0.9 # SGD's, or Adam's β₁
weight_decay: 0.05 # not on biases and normalisation
balance_groups: true # draw a group of n near-copies as often as √n lone images
average_views: true # after augmented training, predict from four views unless validation objects
patience: null # stop after this many epochs without a better validation score
stop_at_loss: null # stop once an epoch's mean training loss is this low
scheduler: null # a partial _target_, in place of schedule; optimizer may be one too
scheduler_interval: auto # step or epoch
init_from: null # a run's id, or a file of weights, to start from
trainer: {} # any arguments of Lightning's Trainer
compile: null # or arguments of torch.compile: {} or, for CUDA graphs, {mode: reduce-overhead}
