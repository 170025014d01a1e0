# One run: a dataset, a method, an augmentation, a hardware profile and a seed.
defaults:
  - dataset: spacecraft_synthetic
  - method: ssim_bucket_svm
  - augmentation: none
  - hardware_profile: auto
  - _self_

seed: 0 # of the split, the initial weights, the shuffling and the corruptions
force: false # run even if the store has a finished run with this fingerprint
experiment: aeroexp # the MLflow experiment that a new run is filed under
