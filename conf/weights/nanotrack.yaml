# NanoTrack v2's backbone and head, for OpenCV's TrackerNano
root: ${data_dir:}/weights/nanotrack
about:
  title: NanoTrack v2 weights
  credit: HonglinChu/SiamTrackers
  terms: See that repository for its terms, and credit it.
  size: 1.8 MB
  downloads:
    - git: https://github.com/HonglinChu/SiamTrackers
      commit: 248663fde6bf7c40190cf10ee396d5662919ecd3
      take:
        NanoTrack/models/nanotrackv2/*_sim.onnx: .
