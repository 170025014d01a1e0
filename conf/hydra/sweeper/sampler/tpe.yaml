# A tree-structured Parzen estimator. Any of its arguments may be set.
_target_: optuna.samplers.TPESampler
seed: ${hydra.sweeper.seed}
