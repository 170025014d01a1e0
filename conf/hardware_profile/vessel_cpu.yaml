# One thread, checked against a small boat's computer: 2 GB and a 30 frames/s camera.
defaults: [single_core, _self_]
precision: fp32
max_memory_mb: 2048
max_latency_ms: 33.33
