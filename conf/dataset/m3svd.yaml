# M3SVD: registered infrared and visible videos, under the paper's known-scene protocol
defaults: [pair_folder, _self_]
root: ${data_dir:}/m3svd
protocol: known
patches: [3, 1] # as in the paper's two videos
# The methods' defaults were chosen on these. Without quotes, YAML would read numbers.
development: ["0113_1714", "1230_1202"]
# Published scores come from these: three videos, and eight scenes of 20 frames.
test: [
  "0111_1716", "0111_1753", "0111_1803", "0114_1551", "0114_1609", "0114_1611", "0115_1831",
  "0115_1834", "0115_1847", "0117_1605", "0117_1620"
  ]
about:
  title: M3SVD
  credit: Tang et al. (Linfeng-Tang/M3SVD and Linfeng-Tang/VideoFusion); MIT licence
  synthetic: false
  terms: MIT licence. Credit Tang et al.
  size: 150 MB
  downloads:
    - git: https://github.com/Linfeng-Tang/M3SVD
      commit: f0c7b1c0baf0fe64445f1185aef74d82f75c905d
      take:
        Video/test/infrared/0111_1716.mp4: infrared/0111_1716.mp4
        Video/test/infrared/0113_1714.mp4: infrared/0113_1714.mp4
        Video/test/infrared/0117_1605.mp4: infrared/0117_1605.mp4
        Video/test/infrared/0117_1620.mp4: infrared/0117_1620.mp4
        Video/test/infrared/1230_1202.mp4: infrared/1230_1202.mp4
        Video/test/visible/0111_1716.mp4: visible/0111_1716.mp4
        Video/test/visible/0113_1714.mp4: visible/0113_1714.mp4
        Video/test/visible/0117_1605.mp4: visible/0117_1605.mp4
        Video/test/visible/0117_1620.mp4: visible/0117_1620.mp4
        Video/test/visible/1230_1202.mp4: visible/1230_1202.mp4
    - git: https://github.com/Linfeng-Tang/VideoFusion
      commit: e38a803a360e8ace90c468025ac2b9bde8522bf0
      take: # its ninth scene is 0111_1716, which is among the videos
        dataset/M3SVD/val/infrared_Enhance/0111_1753: infrared/0111_1753
        dataset/M3SVD/val/infrared_Enhance/0111_1803: infrared/0111_1803
        dataset/M3SVD/val/infrared_Enhance/0114_1551: infrared/0114_1551
        dataset/M3SVD/val/infrared_Enhance/0114_1609: infrared/0114_1609
        dataset/M3SVD/val/infrared_Enhance/0114_1611: infrared/0114_1611
        dataset/M3SVD/val/infrared_Enhance/0115_1831: infrared/0115_1831
        dataset/M3SVD/val/infrared_Enhance/0115_1834: infrared/0115_1834
        dataset/M3SVD/val/infrared_Enhance/0115_1847: infrared/0115_1847
        dataset/M3SVD/val/visible_Enhance/0111_1753: visible/0111_1753
        dataset/M3SVD/val/visible_Enhance/0111_1803: visible/0111_1803
        dataset/M3SVD/val/visible_Enhance/0114_1551: visible/0114_1551
        dataset/M3SVD/val/visible_Enhance/0114_1609: visible/0114_1609
        dataset/M3SVD/val/visible_Enhance/0114_1611: visible/0114_1611
        dataset/M3SVD/val/visible_Enhance/0115_1831: visible/0115_1831
        dataset/M3SVD/val/visible_Enhance/0115_1834: visible/0115_1834
        dataset/M3SVD/val/visible_Enhance/0115_1847: visible/0115_1847
