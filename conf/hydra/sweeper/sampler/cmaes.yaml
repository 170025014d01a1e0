# CMA-ES. Needs the cmaes package. Any of its arguments may be set.
_target_: optuna.samplers.CmaEsSampler
seed: ${hydra.sweeper.seed}
