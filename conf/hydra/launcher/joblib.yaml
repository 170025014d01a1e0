# Worker processes on this machine.
_target_: aeroexp.runner.launchers.Joblib
n_jobs: -1 # at most this many at once; -1 is one a core, and -2 one fewer
backend: null # loky or multiprocessing, which are both processes here, or sequential
prefer: processes
batch_size: auto # jobs handed to a worker at once. They all fail if it dies; auto is 1.
timeout: null # seconds after which a job is ended
