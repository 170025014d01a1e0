# Your own registered pairs: images or videos of the same names in infrared/ and visible/
_target_: aeroexp.tasks.matching.datasets.folder.PairFolder
root: ???
infrared: infrared # the folder's name
visible: visible # likewise
protocol: unseen # random places in pairs never trained on; known: fixed places in later frames
patch_size: 128 # pixels a side
patches: 10 # in each frame; a list is dealt to the scenes in turn
frames_per_video: 10 # unseen: how many of the frames of a video are used, evenly spread
development: [] # scenes that defaults were chosen on; they are left out of the test
test: [] # scenes that the test should have; a run names those that are missing
test_on: test # or development, or all
test_share: 0.5 # unseen: the share of scenes that is tested, unless development sets them apart
test_frames: 0.0625 # known: the last share of each video is tested, and as much before it validates
copy_threshold: 0.7 # unseen: the correlation from which two scenes are copies; null joins none
split_seed: 0 # deals the scenes; the same in every run, so that tuning never meets the test
seed: ${seed} # of the random places
about:
  title: Own pairs
  credit: ""
  synthetic: false
