max_epochs: 30
gradient_clip_val: 1.0
