# Tracking: OpenCV's own KCF with its default settings, as a peer
_target_: aeroexp.tasks.tracking.methods.opencv.OpenCvTracker
algorithm: KCF # KCF or CSRT
