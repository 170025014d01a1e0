# Every combination of the choices. Any of its arguments may be set.
_target_: optuna.samplers.GridSampler
seed: ${hydra.sweeper.seed}
