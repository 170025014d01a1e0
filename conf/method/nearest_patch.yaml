# Matching baseline for a known scene: the position of the most similar training patch
_target_: aeroexp.tasks.matching.methods.nearest_patch.NearestPatch
features: pixels # an 8 x 8 thumbnail; or invariants, which krawtchouk_bp starts from
