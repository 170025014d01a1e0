# M3SVD: registered infrared and visible videos, under the paper's known-scene protocol
defaults: [pair_folder, _self_]
root: ${data_dir:}/m3svd
protocol: known
patches: [3, 1] # as in the paper's two videos
about:
  title: M3SVD
  credit: Tang et al. (Linfeng-Tang/M3SVD); MIT licence
  synthetic: false
  terms: >-
    MIT licence. Get the videos through github.com/Linfeng-Tang/M3SVD, and put pairs from still
    cameras in infrared/ and visible/, under the same names.
