# Your own torch or Lightning module as a classifier: see docs/networks.md
_target_: aeroexp.tasks.classification.networks.classifier.NetworkClassifier
network: ??? # {_target_: my_file.MyNet, _partial_: true}, called with num_classes; or an instance
size: 176 # of the input, pixels a side
epochs: 30 # at most
batch_size: 16 # images
balance_groups: true # draw a group of n near-copies as often as √n lone images
average_views: true # after augmented training, predict from four views unless validation objects
patience: null # stop after this many epochs without a better validation score
stop_at_loss: null # stop once an epoch's mean training loss is this low
init_from: null # a run's id, or a file of weights, to start from
normalize: auto # {mean: [...], std: [...]}, or null; auto is a timm or torchvision model's own
trainer: {} # any arguments of Lightning's Trainer, as in method.trainer.gradient_clip_val=0.5
compile: null # or arguments of torch.compile: {} or, for CUDA graphs, {mode: reduce-overhead}

# For a plain module. A LightningModule brings its own loss and optimiser.
optimizer: adamw # sgd, or a partial: {_target_: torch.optim.RMSprop, _partial_: true}
learning_rate: 0.003 # at its peak
schedule: one_cycle # or constant
scheduler: null # a partial, in place of schedule
scheduler_interval: auto # step or epoch; auto is step for OneCycleLR and CyclicLR
momentum: 0.9 # SGD's, or Adam's β₁
weight_decay: 0.05 # not on biases and normalisation
