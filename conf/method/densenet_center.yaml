# DenseNet-40 with centre loss
defaults: [densenet_hog_center, _self_]
hog: false
