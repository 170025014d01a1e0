# Worker processes on this machine.
_target_: aeroexp.runner.launchers.Joblib
n_jobs: -1 # at most this many at once; -1 is one a core
