# Sequences of the OTB-100 tracking benchmark, under its toolkit's rules
defaults: [sequence_folder, _self_]
root: ${data_dir:}/otb
otb_rules: true # needed to match published scores
attributes: otb # the benchmark's own eleven, or a CSV file
frame_ranges: # first and last, by the numbers in the files' names
  BlurCar1: [247, 988]
  BlurCar3: [3, 359]
  BlurCar4: [18, 397]
  David: [300, 770]
  Diving: [1, 215]
  Football1: [1, 74]
  Freeman3: [1, 460]
  Freeman4: [1, 283]
  Tiger1: [6, 354]
# The trackers' defaults were chosen on these.
development: [Couple, Crossing, Football1, Freeman1, Jogging, Man, Skiing]
# Published scores come from these.
test: [
  Basketball, Biker, Bolt, Car1, Coke, Deer, DragonBaby, Girl, Human7, Jumping, KiteSurf,
  MotorRolling, MountainBike, Tiger1, Woman
  ]
about:
  title: OTB
  credit: Wu, Lim and Yang; no licence stated
  synthetic: false
  terms: >-
    The set states no licence. Use it for research, and cite Wu, Lim and Yang. These are 21 of its
    sequences, from third parties' copies.
  size: 310 MB
  downloads:
    - git: https://github.com/JuliaKamelina/tracker_benchmark
      commit: 5e1029caba32decf425328f17f2b1a81b9713f66
      take:
        data/Couple/img: Couple/img
        data/Couple/groundtruth_rect.txt: Couple/groundtruth_rect.txt
        data/Crossing/img: Crossing/img
        data/Crossing/groundtruth_rect.txt: Crossing/groundtruth_rect.txt
        data/Football1/img: Football1/img
        data/Football1/groundtruth_rect.txt: Football1/groundtruth_rect.txt
    - git: https://github.com/hellbell/ADNet
      commit: 8d9104eb623ab7e0d2bcac85800edc63f169cd5a
      take:
        data/Freeman1/img: Freeman1/img
        data/Freeman1/groundtruth_rect.txt: Freeman1/groundtruth_rect.txt
    - git: https://github.com/jorgepsmatos/cft-otb
      commit: 8bd954d1feaa2341557f323289f80411038e398c
      take:
        trackers/MUSTer/Jogging/img: Jogging/img
        trackers/MUSTer/Jogging/groundtruth_rect.[12].txt: Jogging
        trackers/MEEM/data/basketball/img: Basketball/img
        trackers/MEEM/data/basketball/groundtruth_rect.txt: Basketball/groundtruth_rect.txt
    - git: https://github.com/thias15/Context-Aware-CF-Tracking
      commit: 2b1198a24aea6420d28987f68622f50a2970ffac
      take:
        STAPLE_CA/sequences/Skiing/img: Skiing/img
        STAPLE_CA/sequences/Skiing/groundtruth_rect.txt: Skiing/groundtruth_rect.txt
        DCF_CA/sequences/Human7/img: Human7/img
        DCF_CA/sequences/Human7/groundtruth_rect.txt: Human7/groundtruth_rect.txt
        MOSSE_CA/sequences/Jumping/img: Jumping/img
        MOSSE_CA/sequences/Jumping/groundtruth_rect.txt: Jumping/groundtruth_rect.txt
        SAMF_CA/sequences/Car1/img: Car1/img
        SAMF_CA/sequences/Car1/groundtruth_rect.txt: Car1/groundtruth_rect.txt
    - git: https://github.com/apennisi/kfct
      commit: 0dca73c621f86c70be2415339051d36b2850440f
      take:
        data/Bolt/Bolt/img: Bolt/img
        data/Bolt/Bolt/groundtruth_rect.txt: Bolt/groundtruth_rect.txt
        data/Coke/img: Coke/img
        data/Coke/groundtruth_rect.txt: Coke/groundtruth_rect.txt
        data/Deer/img: Deer/img
        data/Deer/groundtruth_rect.txt: Deer/groundtruth_rect.txt
        data/MountainBike/img: MountainBike/img
        data/MountainBike/groundtruth_rect.txt: MountainBike/groundtruth_rect.txt
        data/Tiger1/img: Tiger1/img
        data/Tiger1/groundtruth_rect.txt: Tiger1/groundtruth_rect.txt
    - git: https://github.com/ZjjConan/DLST
      commit: 2c3bd095fbc0db2cb13378e077c0905f61f5bd81
      take:
        data/Biker/img: Biker/img
        data/Biker/groundtruth_rect.txt: Biker/groundtruth_rect.txt
        data/MotorRolling/img: MotorRolling/img
        data/MotorRolling/groundtruth_rect.txt: MotorRolling/groundtruth_rect.txt
    - git: https://github.com/masa-nudt/KCFDP
      commit: 224bc33a65ee05e99b347ada33c30b9ac28eab8f
      take:
        Girl/img: Girl/img
        Girl/groundtruth_rect.txt: Girl/groundtruth_rect.txt
    - git: https://github.com/594422814/MCCT
      commit: b2b11ff1b0492efbac9fde58bc67f88740be026e
      take:
        TrackerMCCT/sequence/Woman/img: Woman/img
        TrackerMCCT/sequence/Woman/groundtruth_rect.txt: Woman/groundtruth_rect.txt
    - git: https://github.com/mingfx/SiamFC-TensorFlow
      commit: e69b3d5a6f0feaebeb5e394ee5d12b010c420c3f
      take:
        assets/KiteSurf/img: KiteSurf/img
        assets/KiteSurf/groundtruth_rect.txt: KiteSurf/groundtruth_rect.txt
    - git: https://github.com/HyeonseobNam/py-MDNet
      commit: 680fa4d58c427b8b647fa59dd9cd61a9fb7061f6
      take:
        datasets/OTB/DragonBaby/img: DragonBaby/img
        datasets/OTB/DragonBaby/groundtruth_rect.txt: DragonBaby/groundtruth_rect.txt
