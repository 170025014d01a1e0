# @package _global_
defaults:
  - override /hydra/sweeper: optuna

hydra:
  mode: MULTIRUN
  sweeper:
    metric: val/accuracy
    direction: maximize
    n_trials: 10
    sampler:
      _target_: optuna.samplers.TPESampler
      seed: 1234
      n_startup_trials: 5
    params:
      method.network.optimizer.lr: tag(log, interval(0.001, 0.1))
      method.batch_size: choice(16, 32)
