# Every combination of the swept values.
_target_: aeroexp.runner.search.Grid
params: null # sweeps in the override grammar, as in {seed: "0,1,2"}
max_batch_size: null # launch at most this many jobs together
