# A Ray cluster. Needs the ray extra.
_target_: aeroexp.runner.launchers.Ray
address: null # of the head node; null takes RAY_ADDRESS, else starts Ray on this machine
n_jobs: 64 # at most this many submitted at once
ray:
  init: {} # any arguments of ray.init
  remote: {} # any options of ray.remote, such as num_cpus and num_gpus
