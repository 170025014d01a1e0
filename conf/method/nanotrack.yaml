# Tracking: OpenCV's NanoTrack, a small Siamese network, with its default settings, as a peer
_target_: aeroexp.tasks.tracking.methods.opencv.NanoTrack
weights: ${data_dir:}/weights/nanotrack # the folder that `aeroexp data fetch nanotrack` fills
