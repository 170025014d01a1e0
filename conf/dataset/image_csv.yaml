# Your own images, listed in a table: path, label, and optionally split and group.
_target_: aeroexp.tasks.classification.datasets.image_csv.ImageCsv
root: ??? # the folder that paths count from, or the table in it
table_file: null # the table, if the folder has several
encoding: utf-8-sig # of the table
path_column: path # names are matched in any case
label_column: label # one class an image
split_column: split # train, val or test; null to ignore it
group_column: group # images of one group stay on one side
test_fraction: 0.2 # of each class, where a group of n copies counts as √n images
val_fraction: auto # of the rest; auto is 0.15, or none where the split is given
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
  title: Own images
  credit: The user's own data
  synthetic: false
