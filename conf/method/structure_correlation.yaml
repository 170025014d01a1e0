# Matching, our best: FFT correlation of gradient-orientation fields, with a search over angles
_target_: aeroexp.tasks.matching.methods.structure_correlation.StructureCorrelation
max_rotation: 16.0 # degrees searched each way; 0 is about five times as fast
angle_step: 4.0 # degrees between the coarse angles; the best are refined at half of it
upright_bias: 0.25 # a turned match must score this share above the upright one; 0 favours no angle
chroma: 0.7 # the weight of the reference's colour edges, beside 1 for brightness
