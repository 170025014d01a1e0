# SLURM, through submitit. Needs the submitit extra.
_target_: aeroexp.runner.launchers.Submitit
cluster: slurm
folder: .submitit # for jobs' files and logs; the nodes must see it
n_jobs: 64 # at most this many submitted at once
timeout_min: 240 # for each job
mem_gb: 16 # for each job
partition: null # null is the cluster's default
additional_parameters: {} # any other sbatch option
