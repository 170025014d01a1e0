# VitTrack's network, for OpenCV's TrackerVit
root: ${data_dir:}/weights/vittrack
about:
  title: VitTrack weights
  credit: OpenCV's model zoo, through Kazuhito00/OpenCV-Object-Tracker-Python-Sample
  terms: The repository that holds this copy is under Apache-2.0. Credit OpenCV's model zoo.
  size: 0.7 MB
  downloads:
    - git: https://github.com/Kazuhito00/OpenCV-Object-Tracker-Python-Sample
      commit: fda4a40d1909e87b325906e57a5bab56c61fb3dd
      take:
        model/vit/object_tracking_vittrack_2023sep.onnx: object_tracking_vittrack_2023sep.onnx
