# Search settings for the best validation score. Needs the optuna extra.
_target_: aeroexp.runner.search.Search
metric: null # a val/... metric; null is the task's first
n_trials: 20
n_jobs: 1 # trials proposed together, and so run side by side by a parallel launcher
seed: 0 # of the sampler: the same command proposes the same trials, and reuses them
