# Matching: patches turned by up to 15 degrees, either way, cut from the whole infrared image
_target_: aeroexp.tasks.matching.augmentation.PatchRotation
conditions: [rotation_0, rotation_5, rotation_10, rotation_15] # any number of degrees will do
train_rotation: 0.0 # training patches are turned at random by up to this many degrees
seed: ${seed}
