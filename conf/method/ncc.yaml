# Matching baseline: OpenCV's normalised correlation of grey levels
_target_: aeroexp.tasks.matching.methods.ncc.NCC
