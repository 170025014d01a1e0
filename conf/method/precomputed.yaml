# Tracking: someone else's .txt or .mat result files, in any layout that `aeroexp score` reads
_target_: aeroexp.tasks.tracking.methods.precomputed.Precomputed
results: ??? # their folder
tracker: null # whose, if it has several trackers' files
