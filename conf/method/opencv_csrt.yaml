# Tracking: OpenCV's own CSRT with its default settings, as a peer
_target_: aeroexp.tasks.tracking.methods.opencv.OpenCvTracker
algorithm: CSRT # KCF or CSRT
