# PASCAL VOC 2007: 20 classes, several in an image; train against val if test is absent.
_target_: aeroexp.tasks.classification.datasets.voc2007.Voc2007
root: ${data_dir:}/voc2007
val_fraction: 0.0 # of the training images, for validation
split_seed: ${seed} # of that choice
copy_threshold: 0.7 # the correlation from which two images are copies; null for identical files only
find_clips: true # keep the frames of one clip on one side
given_split: exact # the official lists, as published scores use; clean leaves out copies of test images
train_per_class: null # k, to train on k images a class; the other parts stay as they are
test_root: null # another folder of this layout, to test on all of it
about:
  title: PASCAL VOC 2007
  credit: Everingham et al.; images under Flickr's terms
  synthetic: false
  terms: The images come from Flickr, and their use must respect its terms.
  size: about 900 MB
  downloads:
    - url: https://thor.robots.ox.ac.uk/pascal/VOC/voc2007/VOCtrainval_06-Nov-2007.tar
      md5: &trainval c52e279531787c972589f7e41ab4ae64
      otherwise:
        url: http://host.robots.ox.ac.uk/pascal/VOC/voc2007/VOCtrainval_06-Nov-2007.tar
        md5: *trainval
    - url: https://thor.robots.ox.ac.uk/pascal/VOC/voc2007/VOCtest_06-Nov-2007.tar
      md5: &test b6e924de25625d8de591ea690078ad9f
      otherwise:
        url: http://host.robots.ox.ac.uk/pascal/VOC/voc2007/VOCtest_06-Nov-2007.tar
        md5: *test
