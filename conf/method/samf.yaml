# Tracking: KCF on HOG and colour, tried at a pool of scales (Li and Zhu)
defaults: [kcf, _self_]
_target_: aeroexp.tasks.tracking.methods.samf.Samf
learning_rate: 0.01
scale_pool: [1.0, 0.985, 0.99, 0.995, 1.005, 1.01, 1.015] # sizes tried, over the last; a tie goes to the first
