# submitit's local executor, to try a SLURM sweep on this machine.
_target_: aeroexp.runner.cluster.Local
folder: .submitit # for results and checkpoints; the nodes must see it
submitit_folder: null # for submitit's own files and the logs; null is that folder
name: ${hydra.job.name}
timeout_min: 240 # for each job
max_num_timeout: 3 # times that a job is requeued when its time is up
mem_gb: 16 # for each job
cpus_per_task: null # null is hardware_profile.threads or, for auto, 1, and up to 4 for a network
gpus_per_node: null # null is 1 under hardware_profile=gpu, and else none
tasks_per_node: 1
nodes: 1
stderr_to_stdout: false
n_jobs: 256 # at most this many at once
