# Search settings for the best validation score. Needs the optuna extra.
defaults:
  - sampler: tpe
  - _self_
_target_: aeroexp.runner.search.Search
params: null # what to search, as in {method.C: "tag(log, interval(0.1, 100.0))"}
custom_search_space: null # or module.function, called with the config and an Optuna trial
metric: null # a val/... metric; null is the task's first
direction: null # maximize or minimize; it follows from the metric
n_trials: 20 # in the whole study, with those of earlier commands
n_jobs: 1 # trials proposed together, and so run side by side by a parallel launcher
max_failure_rate: 1.0 # stop once a larger share of those fails
storage: null # such as sqlite:///optuna.db
study_name: null # a study of this name in the storage is resumed
seed: 0 # of the sampler: the same command proposes the same trials, and reuses them
