# Hydra's own settings, as far as they apply. docs/hydra.md explains them.
defaults:
  - launcher: basic
  - sweeper: basic
  - _self_

mode: null # MULTIRUN sweeps without -m
searchpath: [] # further config folders, as file://PATH or pkg://MODULE; in the primary config only
# A job gets a folder only if you set one of these, or refer to ${hydra:runtime.output_dir}.
run:
  dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S}
sweep:
  dir: multirun/${now:%Y-%m-%d}/${now:%H-%M-%S}
  subdir: ${hydra.job.num}
output_subdir: .hydra # for the job's config and overrides; null writes neither
job:
  name: aeroexp
  chdir: false
  env_set: {} # environment variables of each job
  env_copy: [] # those that are copied from the command's environment
  config:
    override_dirname: {kv_sep: "=", item_sep: ",", exclude_keys: []}
