# Boats, surfers and water birds in public footage: onboard, aerial and from the shore
defaults: [sequence_folder, _self_]
root: ${data_dir:}/sea
# The trackers' defaults were chosen on these.
development: [boat1, davis_boat, usv16]
# Published scores come from these.
test: [
  boat5, davis_blackswan, davis_mallard_water, davis_surf, jaieo1, Surfing06, usv23, usv3,
  wakeboard10, wakeboard3, wakeboard4, wakeboard5, wakeboard7
  ]
about:
  title: Sea footage
  credit: >-
    Sequences of USVTrack, UAV123 (Mueller et al.), DTB70 (Li and Yeung), DAVIS 2016 (Perazzi et
    al., CC BY-NC 4.0) and Seagull (Matos et al.)
  synthetic: false
  terms: >-
    Each sequence is under the terms of its own set, and DAVIS allows no commercial use. Use them
    for research, and cite each set. Most come from third parties' copies.
  size: 550 MB
  prepare:
    _target_: aeroexp.tasks.tracking.datasets.conversion.write_box_files
    tracks: # ids in gt.txt; a test sequence has its four longest, whatever their conf column says
      usv16: [1, 2, 9, 10, 11, 12]
      usv23: [2, 3, 4, 15]
      usv3: [5, 9, 11, 16]
  downloads:
    - git: https://github.com/SnowPye/USVTrack
      commit: f86d29e29856463e05df4e034455d7fceff1beaa
      take:
        USVTrack/train/sequence_16/img1: usv16/img
        USVTrack/train/sequence_16/gt/gt.txt: usv16/gt/gt.txt
        USVTrack/test/sequence_23/img1: usv23/img
        USVTrack/test/sequence_23/gt/gt.txt: usv23/gt/gt.txt
        USVTrack/train/sequence_3/img1: usv3/img
        USVTrack/train/sequence_3/gt/gt.txt: usv3/gt/gt.txt
    - git: https://github.com/vision4robotics/ARCF-tracker
      commit: 35ba2cc88024edfa76079048c61fc8cc1ea67e4b
      take:
        seq/boat1: boat1/img
        seq/boat1.txt: boat1/groundtruth_rect.txt
        seq/wakeboard7: wakeboard7/img
        seq/wakeboard7.txt: wakeboard7/groundtruth_rect.txt
        seq/wakeboard10: wakeboard10/img
        seq/wakeboard10.txt: wakeboard10/groundtruth_rect.txt
    - git: https://github.com/xmican10/KNN-project
      commit: 80880aeb900a0a1a7b010f111d4f33d0a5d25e05
      take:
        DAVIS/JPEGImages/480p/boat: davis_boat/img
        DAVIS/Annotations/480p/boat: davis_boat/masks
        DAVIS/JPEGImages/480p/surf: davis_surf/img
        DAVIS/Annotations/480p/surf: davis_surf/masks
        DAVIS/JPEGImages/480p/blackswan: davis_blackswan/img
        DAVIS/Annotations/480p/blackswan: davis_blackswan/masks
        DAVIS/JPEGImages/480p/mallard-water: davis_mallard_water/img
        DAVIS/Annotations/480p/mallard-water: davis_mallard_water/masks
    - git: https://github.com/vision4robotics/SIMV-Tracker
      commit: 40898148a1548fe6d66d719e908d7bafe3d00d30
      take:
        sequence/boat5/img: boat5/img
        sequence/boat5/groundtruth_rect.txt: boat5/groundtruth_rect.txt
    - git: https://github.com/jorgepsmatos/cft-otb
      commit: 8bd954d1feaa2341557f323289f80411038e398c
      take:
        trackers/CF2/data/jaieo1/img: jaieo1/img
        trackers/CF2/data/jaieo1/groundtruth_rect.txt: jaieo1/groundtruth_rect.txt
    - git: https://github.com/vision4robotics/SPCF-Tracker
      commit: a9931222544212b98de56c7680c497638edac9da
      take:
        UAV123_10fps/data_seq/wakeboard3: wakeboard3/img
        UAV123_10fps/anno/wakeboard3.txt: wakeboard3/groundtruth_rect.txt
    - git: https://github.com/vision4robotics/BEVT-tracker
      commit: ace0787614cac8e4460a1cf8862661b28170b112
      take:
        seq/wakeboard4: wakeboard4/img
        seq/wakeboard4.txt: wakeboard4/groundtruth_rect.txt
    - git: https://github.com/vision4robotics/DRCF-Tracker
      commit: 84ddbb31124e62a54cbed479308c53cc0ecb7434
      take:
        sequences/wakeboard5/img: wakeboard5/img
        sequences/wakeboard5/groundtruth_rect.txt: wakeboard5/groundtruth_rect.txt
    - git: https://github.com/vision4robotics/ReCF-Tracker
      commit: 1e793a29ba15f1a0768b2599705a1c9e1b2c6626
      take:
        sequences/Surfing06/img: Surfing06/img
        sequences/Surfing06/groundtruth_rect.txt: Surfing06/groundtruth_rect.txt
