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

# For a plain module. A LightningModule brings its own loss and optimiser.
optimizer: adamw # or sgd
learning_rate: 0.003 # at its peak
schedule: one_cycle # or constant
momentum: 0.9 # SGD's, or Adam's β₁
weight_decay: 0.05 # not on biases and normalisation
