# MTARSI: twenty aircraft types seen from above.
_target_: aeroexp.tasks.classification.datasets.image_folder.ImageFolder
root: ${data_dir:}/mtarsi
exclude: [] # folders to leave out
group_pattern: null # a regular expression; paths with the same match stay on one side
test_fraction: 0.2 # of each class, where a group of n copies counts as √n images
val_fraction: 0.15 # of the rest, for validation
folds: null # k, to test on one of k folds instead
fold: 0 # which one
reserve: true # keep validation out of all folds; false tests every image once
split_seed: ${seed} # fix it to keep one split for all seeds
copy_threshold: 0.7 # the correlation from which two images are copies; null for identical files only
find_clips: true # keep the frames of one clip on one side
given_split: clean # leaves out copies of test images; exact keeps those that train; ignore splits anew
train_per_class: null # k, to train on k images a class; the other parts stay as they are
test_root: null # another folder of this layout, to test on all of it
about:
  title: MTARSI
  credit: The authors of MTARSI, Zenodo record 3464319
  synthetic: false
  terms: See the Zenodo record for its licence.
  downloads:
    - url: https://zenodo.org/record/3464319/files/airplane-dataset-asoc.zip
