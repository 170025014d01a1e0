title: Aircraft recognition under occlusion, blur and noise
paper: Yu Li, Liu Kun and Yu Shengtao, on DenseNet for aircraft in remote-sensing images
seeds: [0]
overrides: {augmentation: corruptions}
main_table: summary

methods:
  sift_hu_svm: &svm {method: sift_hu_svm, label: SIFT + Hu + SVM}
  densenet: &densenet {method: densenet, label: DenseNet}
  densenet_hog_center: &joint {method: densenet_hog_center, label: DenseNet + HOG + centre loss}

variants: # Ablations and sweeps. Within a preset they all share one schedule.
  plain: &plain {method: densenet, label: DenseNet (sweep)}
  center: &center {method: densenet_center, label: DenseNet + centre loss (sweep)}
  hog: &hog {method: densenet_hog, method.center_alpha: 0.5, label: DenseNet + HOG (sweep)}
  both: &both {method: densenet_hog_center, label: DenseNet + HOG + centre loss (sweep)}
  lambda_low: &lambda_low {<<: *both, method.center_lambda: 0.001, method.center_alpha: 0.5, label: λ = 0.001}
  lambda_mid: &lambda_mid {<<: *both, method.center_alpha: 0.5, label: "λ = 0.01, α = 0.5"}
  lambda_high: &lambda_high {<<: *both, method.center_lambda: 0.1, method.center_alpha: 0.5, label: λ = 0.1}
  alpha_low: &alpha_low {<<: *both, method.center_alpha: 0.01, label: α = 0.01}
  alpha_high: &alpha_high {<<: *both, method.center_alpha: 1.0, label: α = 1}
  rate_low: &rate_low {<<: *both, method.learning_rate: 0.001, label: Low rate}
  rate_high: &rate_high {<<: *both, method.learning_rate: 0.1, label: High rate}

datasets:
  aircraft: {dataset: aircraft5, label: Aircraft-5}
  holdout: {like: aircraft, label: Held-out part} # for the ablations and sweeps

tables:
  summary:
    title: Mean over the corrupted conditions, and cost
    datasets: &main [aircraft, added]
    metrics: [accuracy, balanced_accuracy, fit_seconds, latency_ms_p50]
  table1:
    title: Accuracy under occlusion
    datasets: *main
    metrics: [accuracy]
    conditions: [clean, occlusion_24, occlusion_48, occlusion_72, occlusion_96]
  table2:
    title: Accuracy under motion blur
    datasets: *main
    metrics: [accuracy]
    conditions: [blur_15, blur_25, blur_35]
  table3:
    title: Accuracy under noise
    datasets: *main
    metrics: [accuracy]
    conditions: [gaussian_08, gaussian_15, salt_pepper_15, salt_pepper_25]
  ablation:
    title: What HOG and centre loss each add
    datasets: &swept [holdout, added]
    note: &short Except in the paper preset, sweeps are shorter runs than the other tables'.
    methods: [plain, center, hog, both]
    metrics: [accuracy, spread]

figures:
  fig2:
    title: Feature maps
    datasets: *main
    draw: aeroexp.papers.aircraft_robustness.figures.feature_maps
    methods: [densenet_hog_center]
  fig3:
    title: An image and its HOG
    datasets: *main
    draw: aeroexp.papers.aircraft_robustness.figures.hog_picture
    methods: [densenet_hog_center]
  fig5:
    title: Features under softmax loss and under the joint loss
    datasets: *main
    note: White dots are the classes' means.
    draw: aeroexp.papers.aircraft_robustness.figures.feature_scatter
    methods: [densenet, densenet_hog_center]
  fig7:
    title: A test image under each condition
    datasets: *main
    draw: aeroexp.papers.aircraft_robustness.figures.corrupted_samples
    methods: [densenet_hog_center]
  fig8:
    title: Training loss at three learning rates
    datasets: *swept
    note: *short
    draw: aeroexp.papers.aircraft_robustness.figures.training_curves
    options: {curves: {train/loss: Training loss}, by: learning_rate}
    methods: [rate_low, both, rate_high]
  fig9:
    title: Accuracy against λ and α
    datasets: *swept
    note: *short
    draw: aeroexp.papers.aircraft_robustness.figures.sensitivity
    options:
      sweeps:
        - {key: center_lambda, label: λ (α = 0.5), at: {center_alpha: 0.5}}
        - {key: center_alpha, label: α (λ = 0.01), at: {center_lambda: 0.01}}
    methods: [hog, lambda_low, lambda_mid, lambda_high, alpha_low, both, alpha_high]
  fig10:
    title: The joined feature vector
    datasets: *main
    draw: aeroexp.papers.aircraft_robustness.figures.joined_vector
    methods: [densenet_hog_center]
  fig11:
    title: Accuracy and loss during training
    datasets: *main
    note: The joint method's loss includes its centre loss.
    draw: aeroexp.papers.aircraft_robustness.figures.training_curves
    options: {curves: {validation/accuracy: Validation accuracy, train/loss: Training loss}}
    methods: [densenet, densenet_hog_center]
  fig12:
    title: Within-class variance of the features
    datasets: *main
    note: As a share of their total variance, so that shrinking every feature gains nothing.
    draw: aeroexp.papers.aircraft_robustness.figures.feature_variance
    methods: [densenet, densenet_hog_center]

claims:
  svm_light:
    text: SIFT + Hu + SVM is near 90% under light corruption.
    measure: >-
      mean(accuracy(sift_hu_svm, aircraft, occlusion_24), accuracy(sift_hu_svm, aircraft, blur_15),
      accuracy(sift_hu_svm, aircraft, gaussian_08), accuracy(sift_hu_svm, aircraft, salt_pepper_15))
    near: 0.9
    tolerance: 0.03
    unit: "%"
    needs: [data]
  svm_occlusion_48:
    text: It loses about 4 points from a 24 px to a 48 px occlusion.
    measure: >-
      accuracy(sift_hu_svm, aircraft, occlusion_24) - accuracy(sift_hu_svm, aircraft, occlusion_48)
    near: 0.04
    tolerance: 0.02
    <<: &paper_points {unit: points, needs: [data]}
  svm_heavy:
    text: It loses 9 points or more under each heavier corruption.
    measure: >-
      min(accuracy(sift_hu_svm, aircraft, occlusion_24) - accuracy(sift_hu_svm, aircraft, occlusion_72),
      accuracy(sift_hu_svm, aircraft, occlusion_24) - accuracy(sift_hu_svm, aircraft, occlusion_96),
      accuracy(sift_hu_svm, aircraft, blur_15) - accuracy(sift_hu_svm, aircraft, blur_25),
      accuracy(sift_hu_svm, aircraft, blur_15) - accuracy(sift_hu_svm, aircraft, blur_35),
      accuracy(sift_hu_svm, aircraft, gaussian_08) - accuracy(sift_hu_svm, aircraft, gaussian_15),
      accuracy(sift_hu_svm, aircraft, salt_pepper_15) - accuracy(sift_hu_svm, aircraft, salt_pepper_25))
    at_least: 0.09
    <<: *paper_points

  densenet_light:
    text: DenseNet is above 95% under each light corruption.
    measure: >-
      min(accuracy(densenet, aircraft, occlusion_24), accuracy(densenet, aircraft, blur_15),
      accuracy(densenet, aircraft, gaussian_08), accuracy(densenet, aircraft, salt_pepper_15))
    above: 0.95
    unit: "%"
    needs: [data]
  densenet_occlusion_48:
    text: It loses about 3 points from a 24 px to a 48 px occlusion.
    measure: >-
      accuracy(densenet, aircraft, occlusion_24) - accuracy(densenet, aircraft, occlusion_48)
    near: 0.03
    tolerance: 0.02
    <<: *paper_points
  densenet_heavy:
    text: It loses 7 points or more under each heavier corruption.
    measure: >-
      min(accuracy(densenet, aircraft, occlusion_24) - accuracy(densenet, aircraft, occlusion_72),
      accuracy(densenet, aircraft, occlusion_24) - accuracy(densenet, aircraft, occlusion_96),
      accuracy(densenet, aircraft, blur_15) - accuracy(densenet, aircraft, blur_25),
      accuracy(densenet, aircraft, blur_15) - accuracy(densenet, aircraft, blur_35),
      accuracy(densenet, aircraft, gaussian_08) - accuracy(densenet, aircraft, gaussian_15),
      accuracy(densenet, aircraft, salt_pepper_15) - accuracy(densenet, aircraft, salt_pepper_25))
    at_least: 0.07
    <<: *paper_points
  densenet_beats_svm:
    text: DenseNet is more accurate than SIFT + Hu + SVM.
    measure: accuracy(densenet, aircraft) - accuracy(sift_hu_svm, aircraft)
    <<: &gain {above: 0, unit: points}

  gain_occlusion:
    text: Under occlusion, the paper's method averages at least 5 points above DenseNet.
    measure: >-
      mean(accuracy(densenet_hog_center, aircraft, occlusion_24),
      accuracy(densenet_hog_center, aircraft, occlusion_48),
      accuracy(densenet_hog_center, aircraft, occlusion_72),
      accuracy(densenet_hog_center, aircraft, occlusion_96))
      - mean(accuracy(densenet, aircraft, occlusion_24), accuracy(densenet, aircraft, occlusion_48),
      accuracy(densenet, aircraft, occlusion_72), accuracy(densenet, aircraft, occlusion_96))
    <<: &five_points {at_least: 0.05, unit: points}
  gain_blur:
    text: Under blur, the paper's method averages at least 5 points above DenseNet.
    measure: >-
      mean(accuracy(densenet_hog_center, aircraft, blur_15),
      accuracy(densenet_hog_center, aircraft, blur_25),
      accuracy(densenet_hog_center, aircraft, blur_35)) - mean(accuracy(densenet, aircraft, blur_15),
      accuracy(densenet, aircraft, blur_25), accuracy(densenet, aircraft, blur_35))
    <<: *five_points
  gain_noise:
    text: Under noise, the paper's method averages at least 5 points above DenseNet.
    measure: >-
      mean(accuracy(densenet_hog_center, aircraft, gaussian_08),
      accuracy(densenet_hog_center, aircraft, gaussian_15),
      accuracy(densenet_hog_center, aircraft, salt_pepper_15),
      accuracy(densenet_hog_center, aircraft, salt_pepper_25))
      - mean(accuracy(densenet, aircraft, gaussian_08), accuracy(densenet, aircraft, gaussian_15),
      accuracy(densenet, aircraft, salt_pepper_15), accuracy(densenet, aircraft, salt_pepper_25))
    <<: *five_points
  stable:
    text: It is stable, losing at most 5 points from the lightest to the heaviest corruptions.
    measure: >-
      mean(accuracy(densenet_hog_center, aircraft, occlusion_24),
      accuracy(densenet_hog_center, aircraft, blur_15),
      accuracy(densenet_hog_center, aircraft, gaussian_08),
      accuracy(densenet_hog_center, aircraft, salt_pepper_15))
      - mean(accuracy(densenet_hog_center, aircraft, occlusion_96),
      accuracy(densenet_hog_center, aircraft, blur_35),
      accuracy(densenet_hog_center, aircraft, gaussian_15),
      accuracy(densenet_hog_center, aircraft, salt_pepper_25))
    <<: &stable {at_most: 0.05, unit: points}

  converges_faster:
    text: It converges faster, with a higher validation accuracy than DenseNet's in the first quarter of training.
    measure: early_accuracy(densenet_hog_center, aircraft) - early_accuracy(densenet, aircraft)
    <<: *gain
  oscillates_less:
    text: Its validation accuracy swings less than DenseNet's in the last quarter of training.
    measure: accuracy_swing(densenet, aircraft) - accuracy_swing(densenet_hog_center, aircraft)
    <<: *gain
  densenet_swing:
    text: DenseNet's swings by about 0.04.
    measure: accuracy_swing(densenet, aircraft)
    near: 0.04
    tolerance: 0.02
    needs: [data]

  tighter_classes:
    text: The paper's method leaves less variance within classes than DenseNet.
    measure: spread(densenet, aircraft) - spread(densenet_hog_center, aircraft)
    above: 0
  center_loss_tightens:
    text: Centre loss alone lowers that variance (sweep runs).
    measure: spread(hog, holdout) - spread(both, holdout)
    above: 0
  tighter_when_heavy:
    text: The gap is wider at occlusion_96, blur_35 and gaussian_15 than on average.
    measure: >-
      mean(spread(densenet, aircraft, occlusion_96), spread(densenet, aircraft, blur_35),
      spread(densenet, aircraft, gaussian_15))
      - mean(spread(densenet_hog_center, aircraft, occlusion_96),
      spread(densenet_hog_center, aircraft, blur_35),
      spread(densenet_hog_center, aircraft, gaussian_15)) - spread(densenet, aircraft) +
      spread(densenet_hog_center, aircraft)
    above: 0

  best_lambda:
    text: λ = 0.01 is the most accurate (sweep runs).
    measure: >-
      accuracy(lambda_mid, holdout) - max(accuracy(hog, holdout), accuracy(lambda_low, holdout),
      accuracy(lambda_high, holdout))
    <<: &no_worse {at_least: 0, unit: points}
  best_alpha:
    text: α = 0.4 is the most accurate (sweep runs).
    measure: >-
      accuracy(both, holdout) - max(accuracy(alpha_low, holdout), accuracy(lambda_mid, holdout),
      accuracy(alpha_high, holdout))
    <<: *no_worse
  zero_lambda_is_worse:
    text: λ = 0 is clearly worse than λ = 0.01, by 2 points or more (sweep runs).
    measure: accuracy(lambda_mid, holdout) - accuracy(hog, holdout)
    at_least: 0.02
    unit: points
  stable_in_lambda:
    text: Accuracy stays within 5 points for λ from 0.001 to 0.1 (sweep runs).
    measure: >-
      max(accuracy(lambda_low, holdout), accuracy(lambda_mid, holdout),
      accuracy(lambda_high, holdout)) - min(accuracy(lambda_low, holdout),
      accuracy(lambda_mid, holdout), accuracy(lambda_high, holdout))
    <<: *stable
  stable_in_alpha:
    text: Accuracy stays within 5 points for α from 0.01 to 1 (sweep runs).
    measure: >-
      max(accuracy(alpha_low, holdout), accuracy(both, holdout), accuracy(alpha_high, holdout))
      - min(accuracy(alpha_low, holdout), accuracy(both, holdout), accuracy(alpha_high, holdout))
    <<: *stable

presets:
  demo:
    datasets:
      aircraft:
        dataset: aircraft_synthetic
        dataset.train_per_class: 24
        dataset.val_per_class: 4
        dataset.test_per_class: 4
        label: Aircraft (synthetic)
        note: &seconds The networks train for seconds here, far too briefly to compare them.
      holdout: {like: aircraft, label: Aircraft (synthetic), note: *seconds}
    methods:
      sift_hu_svm: {<<: *svm, method.laps: 4}
      densenet:
        <<:
          - &quick
            <<: &plain_inputs {method.standardise: false, method.hog_dropout: 0.0}
            method.epochs: 8
            method.batch_size: 16
            method.learning_rate: 0.003
          - *densenet
      densenet_hog_center: {<<: [*quick, *joint]}
    variants:
      plain:
        <<:
          - &tiny {<<: *plain_inputs, method.epochs: 3, method.size: 48, augmentation.conditions: [blur_15]}
          - *plain
      center: {<<: [*tiny, *center]}
      hog: {<<: [*tiny, *hog]}
      both: {<<: [*tiny, *both]}
      lambda_low: {<<: [*tiny, *lambda_low]}
      lambda_mid: {<<: [*tiny, *lambda_mid]}
      lambda_high: {<<: [*tiny, *lambda_high]}
      alpha_low: {<<: [*tiny, *alpha_low]}
      alpha_high: {<<: [*tiny, *alpha_high]}
      rate_low: {<<: [*tiny, *rate_low]}
      rate_high: {<<: [*tiny, *rate_high]}

  public: # The claims are judged on the paper's recipe. Ours has rows of its own.
    seeds: [0, 1]
    datasets:
      aircraft: {dataset: aircraft5, label: Aircraft-5, seeds: [0], folds: 5}
    methods:
      sift_hu_svm:
        <<:
          - &seen {developed_on: [aircraft5]}
          - &turns
            augmentation.rotations: [0, 60, 120, 180]
            augmentation.flips: false
            augmentation.zoom: 0
            augmentation.shift: 0
            augmentation.colour: 0
          - *svm
      densenet:
        <<:
          - &long {<<: *seen, method.epochs: 40}
          - *turns
          - &sgd
            <<: *plain_inputs
            method.optimizer: sgd
            method.learning_rate: 0.01
            method.batch_size: 10
            method.schedule: constant
            method.weight_decay: 0.0005
            method.balance_groups: false
            method.average_views: false
            method.stem_stride: 2
            method.stop_at_loss: 0.05
            method.epochs: 200
          - *densenet
      densenet_hog_center: {<<: [*long, *turns, *sgd, *joint]}
      our_svm: {<<: [*seen, *svm], label: "SIFT + Hu + SVM, our recipe"}
      our_densenet: {<<: [*seen, *densenet], label: "DenseNet, our recipe"}
      our_joint: {<<: [*seen, *joint], label: "DenseNet + HOG + centre loss, our recipe"}
      pretrained_robust: {<<: *seen, method: pretrained_robust, label: Restoration + DINOv2}
    variants: # A claim needs two seeds. The variants that are only shown have one.
      plain: {<<: [&brief {<<: [*seen, *turns, *sgd], method.epochs: 16}, *plain], seeds: [0]}
      center: {<<: [*brief, *center], seeds: [0]}
      hog: {<<: [*brief, *hog]}
      both: {<<: [*brief, *both]}
      lambda_low: {<<: [*brief, *lambda_low]}
      lambda_mid: {<<: [*brief, *lambda_mid]}
      lambda_high: {<<: [*brief, *lambda_high]}
      alpha_low: {<<: [*brief, *alpha_low]}
      alpha_high: {<<: [*brief, *alpha_high]}
      rate_low: {<<: [*rate_low, *brief], seeds: [0]}
      rate_high: {<<: [*rate_high, *brief], seeds: [0]}

  paper: # The paper's training. Its images are private, so these are still other aircraft.
    seeds: [0, 1, 2]
    overrides: *turns
    datasets:
      aircraft: {dataset: mtarsi, label: MTARSI, otherwise: {dataset: aircraft5, label: Aircraft-5}}
    methods:
      densenet: {<<: [*sgd, *densenet]}
      densenet_hog_center: {<<: [*sgd, *joint]}
      pretrained: {method: pretrained, label: DINOv2 + linear head, seeds: [0]}
    variants:
      plain: {<<: [*sgd, *plain]}
      center: {<<: [*sgd, *center]}
      hog: {<<: [*sgd, *hog]}
      both: {<<: [*sgd, *both]}
      lambda_low: {<<: [*sgd, *lambda_low]}
      lambda_mid: {<<: [*sgd, *lambda_mid]}
      lambda_high: {<<: [*sgd, *lambda_high]}
      alpha_low: {<<: [*sgd, *alpha_low]}
      alpha_high: {<<: [*sgd, *alpha_high]}
      rate_low: {<<: [*rate_low, *sgd]}
      rate_high: {<<: [*rate_high, *sgd]}
