# `pretrained` for occluded, blurred and noisy images. Use it with augmentation=corruptions.
defaults: [pretrained, _self_]
restore: true
laps: 24
head: ridge
shrinkages: [0.03, 0.1, 0.3, 1.0]
sure_at: 0.99
