# A genetic algorithm. Any of its arguments may be set.
_target_: optuna.samplers.NSGAIISampler
seed: ${hydra.sweeper.seed}
