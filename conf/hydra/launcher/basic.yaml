# One job after another, in this process.
_target_: aeroexp.runner.launchers.Serial
