# One job after another, in this process. With several GPUs, a worker process on each.
_target_: aeroexp.runner.launchers.Basic
