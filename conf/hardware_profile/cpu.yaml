# Every core, and never a GPU.
defaults: [auto, _self_]
device: cpu
