# One thread, checked against one core of a spacecraft DSP: 1 GB and 24 frames/s.
defaults: [single_core, _self_]
precision: fp32
max_memory_mb: 1024
max_latency_ms: 41.67
