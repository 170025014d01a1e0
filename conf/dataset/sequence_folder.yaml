# Your own videos: a folder each, with frames or a video, and groundtruth_rect*.txt
_target_: aeroexp.tasks.tracking.datasets.folders.SequenceFolder
root: ??? # one sequence, or a folder of them
protocols: [ope] # add tre for starts spread in time, sre for 12 displaced first boxes
tre_starts: 20 # OTB's number; fewer are quicker
validation: [] # sequences to set aside for choosing settings; they are scored as val/...
only: [] # sequences to use; all by default
development: [] # sequences that defaults were chosen on; they are left out of the test
test: [] # sequences that the test should have; a run names those that are missing
test_on: test # or development, or all
frame_ranges: {} # sequence: [first, last], where only those frames are annotated
otb_rules: false # true scores a box with a value <= 0 as OTB's toolkit does
attributes: null # a CSV file of each video's attributes, such as occlusion; each is scored apart
about:
  title: Own sequences
  credit: ""
  synthetic: false
