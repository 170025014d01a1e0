# Five aircraft types seen from above; full of copies, which the split keeps together.
_target_: aeroexp.tasks.classification.datasets.image_folder.ImageFolder
root: ${data_dir:}/aircraft5
exclude: [] # folders to leave out
group_pattern: null # a regular expression; paths with the same match stay on one side
test_fraction: 0.25 # of each class, where a group of n copies counts as √n images
val_fraction: 0.15 # of the rest, for validation
folds: null # k, to test on one of k folds instead
fold: 0 # which one
reserve: true # keep validation out of all folds; false tests every image once
split_seed: ${seed} # fix it to keep one split for all seeds
copy_threshold: 0.7 # the correlation from which two images are copies; null for identical files only
find_clips: true # keep the frames of one clip on one side
train_per_class: null # k, to train on k images a class; the other parts stay as they are
test_root: null # another folder of this layout, to test on all of it
about:
  title: Aircraft-5
  credit: Roboflow Universe military-vehicle-eyp3f v2, through alexneilgreen/ACAI-YOLOv8; CC BY 4.0 by its uploader
  synthetic: false
  terms: CC BY 4.0, as its uploader states. Credit Roboflow Universe's military-vehicle-eyp3f.
  size: 55 MB
  downloads:
    - git: https://github.com/alexneilgreen/ACAI-YOLOv8
      commit: 1bcaaf1e918b4ca07ee941b666400031ee3a8f15
      take: # from train, valid and test alike, since that split has copies on both sides
        "*/images/B-1_*": B-1
        "*/images/B-2_*": B-2
        "*/images/C-130_*": C-130
        "*/images/C-5_*": C-5
        "*/images/E-3_*": E-3
