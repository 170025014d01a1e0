# A Ray cluster. Needs the ray extra.
_target_: aeroexp.runner.launchers.Ray
address: null # of the head node; null takes RAY_ADDRESS, else starts Ray on this machine
n_jobs: 64 # at most this many submitted at once
