# Matching baseline: gradient mutual information, searched by a particle swarm
_target_: aeroexp.tasks.matching.methods.gradient_mi.GradientMI
bins: 16 # of each image's grey levels
sigma: 1.5 # the gradients' scale, in pixels
row_step: 4 # every so many rows of the patch are compared; the time saved buys particles
particles: 250 # the peak is narrow, so many particles beat many iterations
iterations: 15 # moves of the swarm
inertia: 0.6 # the share of its velocity that a particle keeps
attraction: 1.5 # towards its own best place, and the swarm's
seed: ${seed}
