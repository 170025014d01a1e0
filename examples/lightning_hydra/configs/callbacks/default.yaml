early_stopping:
  _target_: pytorch_lightning.callbacks.EarlyStopping
  monitor: val/loss
  patience: 15
learning_rate:
  _target_: pytorch_lightning.callbacks.LearningRateMonitor
  logging_interval: epoch
