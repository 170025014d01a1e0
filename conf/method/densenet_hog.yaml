# DenseNet-40 joined with HOG, with softmax loss
defaults: [densenet_hog_center, _self_]
center_lambda: 0.0
