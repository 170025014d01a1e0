# A rough sea for any video: every frame but the first is shifted and rolled at random
_target_: aeroexp.tasks.tracking.augmentation.SeaShake
shift: 0.08 # the largest vertical shift, as a share of the height
roll: 3.0 # the largest roll, in degrees
conditions: [shake] # add clean to score the unshaken video in the same run
seed: ${seed}
