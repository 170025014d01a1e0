# aeroexp run --config-path configs --config-name train
defaults:
  - dataset: spacecraft_synthetic
  - method: network
  - model@method.network: convnet
  - trainer@method.trainer: default
  - callbacks@method.trainer.callbacks: default
  - _self_
  - experiment: null
  - hparams_search: null

seed: 12345
dataset:
  size: 32
method:
  size: 32
  batch_size: 32
