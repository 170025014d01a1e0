# Independent random draws. Any of its arguments may be set.
_target_: optuna.samplers.RandomSampler
seed: ${hydra.sweeper.seed}
