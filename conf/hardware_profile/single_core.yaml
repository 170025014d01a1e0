# One thread in every library.
defaults: [cpu, _self_]
threads: 1
