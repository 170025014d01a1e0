# A tracker written for the got10k toolkit, which must be installed. This one never moves.
_target_: got10k.trackers.IdentityTracker
