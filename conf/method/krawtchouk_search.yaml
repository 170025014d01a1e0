# Matching, ours: the paper's Krawtchouk invariants, slid over the visible image
_target_: aeroexp.tasks.matching.methods.krawtchouk_search.KrawtchoukSearch
p: 0.5 # of the Krawtchouk polynomials
white: 1.0 # the pixel scale: the value of a pixel of 255
source: edges # moments of Canny's edges, or of the grey levels
stride: 3 # pixels between the windows of the first pass; the best is refined to 1
