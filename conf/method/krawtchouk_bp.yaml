# Matching (Liu et al.): Krawtchouk invariants, PCA, and a network that recalls a known position
_target_: aeroexp.tasks.matching.methods.krawtchouk_bp.KrawtchoukBP
p: 0.5 # of the Krawtchouk polynomials
white: 1.0 # the pixel scale: the value of a pixel of 255
variance: 0.95 # the share that PCA keeps
coding: binary # of x and y in the outputs; or gray
network:
  _target_: aeroexp.tasks.matching.methods.krawtchouk_bp.network.BPNetwork
  extra_units: 3 # a, in hidden = √(inputs + outputs) + a; 3 gives the paper's 4-8-20
  initial_weights: [0.1, 0.4] # drawn uniformly
  learning_rate: 0.5 # at the start; it then adapts
  momentum: 0.9 # the share of the last step that is kept
  target_error: 1.0e-4 # training stops at this mean squared error
  epochs: 5000 # or after this many
