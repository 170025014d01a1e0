# CMA-ES. Any of its arguments may be set.
_target_: optuna.samplers.CmaEsSampler
seed: ${hydra.sweeper.seed}
