# Any model of timm, fine-tuned (needs timm)
defaults: [network, _self_]
network:
  _target_: timm.create_model
  _partial_: true
  model_name: resnet18.a1_in1k
  pretrained: true
size: 224
epochs: 10
learning_rate: 3.0e-4
