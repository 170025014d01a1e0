# DenseNet-40 with softmax loss
defaults: [densenet_hog_center, _self_]
hog: false
center_lambda: 0.0
