# A plain torch module, trained by Lightning.
_target_: aeroexp.tasks.classification.networks.classifier.NetworkClassifier
network:
  _target_: small_cnn.SmallCnn
  _partial_: true # it is called with num_classes once the dataset is known
  width: 16
size: 32 # of the input, pixels a side
epochs: 10
