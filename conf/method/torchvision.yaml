# Any classification model of torchvision, fine-tuned (needs torchvision)
defaults: [network, _self_]
network:
  _target_: torchvision.models.get_model
  _partial_: true
  name: resnet18
  weights: DEFAULT
size: 224
epochs: 10
learning_rate: 3.0e-4
