# submitit's local executor, to try a SLURM sweep on this machine.
defaults: [submitit_slurm, _self_]
cluster: local
