# Classification: your own training transforms, from torchvision or albumentations
_target_: aeroexp.tasks.classification.transforms.Transforms
transforms: ??? # a list of _target_s, applied in turn, or one such as Compose
copies: 4 # transformed passes over the set, for a method that does not train in epochs
seed: ${seed}
