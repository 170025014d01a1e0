# Occlusion, motion blur and noise, for classification: drawn afresh in training, fixed in tests
_target_: aeroexp.tasks.classification.augmentation.Corruptions
seed: ${seed}
size: 176 # every image is first brought to this side, in pixels

# Testing. Any strength can be named: pixels, or hundredths of variance or density.
conditions: # every test image is scored under each; changing them refits nothing
  [clean, occlusion_24, occlusion_48, occlusion_72, occlusion_96, blur_15, blur_25, blur_35,
   gaussian_08, gaussian_15, salt_pepper_15, salt_pepper_25]
validation_conditions: # the validation images take them in turn
  [clean, occlusion_24, occlusion_48, occlusion_72, occlusion_96, blur_15, blur_25, blur_35,
   gaussian_08, gaussian_15, salt_pepper_15, salt_pepper_25]

# Training. An image is turned and recoloured, then left clean or given one of the corruptions below.
copies: 4 # of each image, for a method that trains in one pass
rotations: any # or a list of degrees, such as the paper's [0, 60, 120, 180]; [0] for upright photos
flips: true # mirror half of the images
zoom: 0.25 # enlarge or shrink by up to this share
shift: 0.05 # move by up to this share of the side
colour: 0.8 # the strength of changes in gamma, contrast, brightness and tint; 0 for none
occlusion: [24, 48, 72, 96] # side of the black square, pixels
blur: [10, 20, 30] # length of the motion, pixels
gaussian: [0.05, 0.1] # variance, on a 0..1 scale
salt_pepper: [0.1, 0.2] # share of the pixels
