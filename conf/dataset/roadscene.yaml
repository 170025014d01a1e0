# RoadScene: registered infrared and visible road images; half are tested, half tuned on
defaults: [pair_folder, _self_]
root: ${data_dir:}/roadscene
infrared: cropinfrared
visible: crop_LR_visible
patches: 20
about:
  title: RoadScene
  credit: Xu et al., AAAI 2020; no licence stated
  synthetic: false
  terms: The set states no licence. Use it for research, and cite Xu et al., AAAI 2020.
  downloads:
    - url: https://github.com/hanna-xu/RoadScene/archive/ab71420f.zip
