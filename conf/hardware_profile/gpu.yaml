# CUDA with mixed precision; an error where there is no GPU.
defaults: [auto, _self_]
device: cuda
