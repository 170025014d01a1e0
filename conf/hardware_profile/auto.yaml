# A GPU if there is one, else every core; no budgets.
device: auto # auto, cpu or cuda
precision: auto # of networks: auto (mixed where the hardware has it), fp32, bf16 or fp16
threads: auto # of BLAS, OpenCV, numba and torch: auto or a number
max_memory_mb: null # budget for peak_memory_mb
max_latency_ms: null # budget for latency_ms_p95
