# Tracking: OpenCV's VitTrack, a small vision transformer, with its default settings, as a peer
_target_: aeroexp.tasks.tracking.methods.opencv.VitTrack
weights: ${data_dir:}/weights/vittrack # the folder that `aeroexp data fetch vittrack` fills
