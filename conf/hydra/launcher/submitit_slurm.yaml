# SLURM, through submitit. Needs the submitit extra. Null leaves an option to the cluster.
defaults: [submitit_local, _self_]
_target_: aeroexp.runner.cluster.Slurm
partition: null
account: null
qos: null
constraint: null
exclude: null
comment: null
gres: null
gpus_per_task: null
cpus_per_gpu: null
mem_per_gpu: null # this or mem_per_cpu replaces mem_gb
mem_per_cpu: null
array_parallelism: null # another name for n_jobs
signal_delay_s: 120 # how long before its time is up a job is requeued
setup: null # shell commands to run first, such as [module load cuda]
additional_parameters: {} # any other sbatch option
