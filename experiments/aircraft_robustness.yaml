title: Aircraft recognition under occlusion, blur and noise
paper: Yu Li, Liu Kun and Yu Shengtao, on DenseNet for aircraft in remote-sensing images
proposal: >-
  Join DenseNet's features with histograms of oriented gradients (HOG), and train with centre loss,
  so that aircraft seen from above are still recognised when hidden in part, blurred or noisy.
proposed: densenet_hog_center
seeds: [0]
overrides: {augmentation: corruptions}
main_table: summary
main_figure: by_strength

names: {method.center_lambda: λ, method.center_alpha: α, method.learning_rate: learning rate}

settings: # What several rows share. Each preset fills in the first four.
  svm_training: {}
  training: {}
  sweep_training: {}
  only_shown: {like: sweep_training} # no claim rests on these rows
  plain_inputs: {method.standardise: false, method.hog_dropout: 0.0}
  paper_augmentation:
    augmentation.rotations: [0, 60, 120, 180]
    augmentation.flips: false
    augmentation.zoom: 0
    augmentation.shift: 0
    augmentation.colour: 0
  paper_recipe:
    like: [plain_inputs, paper_augmentation]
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

methods:
  sift_hu_svm: {like: svm_training, label: SIFT + Hu + SVM}
  densenet: {like: training, label: DenseNet}
  densenet_hog_center: {like: training, label: DenseNet + HOG + centre loss}

variants:
  plain: {like: only_shown, method: densenet, label: DenseNet (sweep)}
  center: {like: only_shown, method: densenet_center, label: DenseNet + centre loss (sweep)}
  hog: {like: sweep_training, method: densenet_hog, method.center_alpha: 0.5, label: DenseNet + HOG (sweep)}
  both: {like: sweep_training, method: densenet_hog_center, label: DenseNet + HOG + centre loss (sweep)}
  lambdas:
    like: both
    method.center_alpha: 0.5
    sweep: {method.center_lambda: [0.0, 0.001, 0.01, 0.1]}
  alphas:
    like: both
    sweep: {method.center_alpha: [0.01, 0.4, 0.5, 1.0]}
  rates:
    like: [both, only_shown]
    sweep: {method.learning_rate: [0.001, 0.01, 0.1]}

datasets:
  aircraft: {dataset: aircraft5, label: Aircraft-5}
  holdout:
    like: aircraft
    label: Held-out part
    note: For the ablations and sweeps, which are shorter runs except in the paper preset.

tables:
  summary:
    title: Accuracy over all corruptions, and cost
    datasets: [aircraft, added]
    metrics: [accuracy, balanced_accuracy, fit_seconds, latency_ms_p50]
  table1:
    title: Accuracy under occlusion
    datasets: [aircraft, added]
    metrics: [accuracy]
    conditions: [clean, occlusion_24, occlusion_48, occlusion_72, occlusion_96]
  table2:
    title: Accuracy under motion blur
    datasets: [aircraft, added]
    metrics: [accuracy]
    conditions: [blur_15, blur_25, blur_35]
  table3:
    title: Accuracy under noise
    datasets: [aircraft, added]
    metrics: [accuracy]
    conditions: [gaussian_08, gaussian_15, salt_pepper_15, salt_pepper_25]
  ablation:
    title: What HOG and centre loss each add
    datasets: [holdout, added]
    methods: [plain, center, hog, both]
    metrics: [accuracy, spread]

figures:
  by_strength:
    title: Accuracy against the strength of each corruption
    datasets: [aircraft, added]
    plot: line
    x: strength
    y: accuracy
    conditions: [
      clean, occlusion_24, occlusion_48, occlusion_72, occlusion_96, blur_15, blur_25, blur_35,
      gaussian_08, gaussian_15, salt_pepper_15, salt_pepper_25
      ]
    interval: none # the bands would hide each other
    width: page
  fig2:
    title: Feature maps of the DenseNet
    datasets: [aircraft, added]
    draw: aeroexp.papers.aircraft_robustness.figures.feature_maps
    methods: [densenet_hog_center]
  fig3:
    title: An image and its HOG
    datasets: [aircraft, added]
    draw: aeroexp.papers.aircraft_robustness.figures.hog_picture
    methods: [densenet_hog_center]
  fig5:
    title: Features under softmax loss and under the joint loss
    datasets: [aircraft, added]
    note: White dots are the classes' means.
    draw: aeroexp.papers.aircraft_robustness.figures.feature_scatter
    methods: [densenet, densenet_hog_center]
  fig7:
    title: A test image under each condition
    datasets: [aircraft, added]
    draw: aeroexp.papers.aircraft_robustness.figures.corrupted_samples
    methods: [densenet_hog_center]
  fig8:
    title: Training loss at three learning rates
    datasets: [holdout, added]
    draw: aeroexp.papers.aircraft_robustness.figures.training_curves
    options: {curves: {train/loss: Training loss}, by: learning_rate}
    methods: [rates]
  fig9:
    title: Accuracy against the weight λ of the centre loss, and the centres' learning rate α
    datasets: [holdout, added]
    note: λ varies at α = 0.5, and α at λ = 0.01.
    plot: line
    x: [method.center_lambda, method.center_alpha]
    y: [accuracy, val/accuracy]
    log_x: [method.center_lambda]
    methods: [lambdas, alphas]
  fig10:
    title: The joined vector of DenseNet and HOG features
    datasets: [aircraft, added]
    draw: aeroexp.papers.aircraft_robustness.figures.joined_vector
    methods: [densenet_hog_center]
  fig11:
    title: Accuracy and loss during training
    datasets: [aircraft, added]
    note: The joint method's loss includes its centre loss.
    draw: aeroexp.papers.aircraft_robustness.figures.training_curves
    options: {curves: {validation/accuracy: Validation accuracy, train/loss: Training loss}}
    methods: [densenet, densenet_hog_center]
  fig12:
    title: Within-class variance of the features
    datasets: [aircraft, added]
    note: As a share of their total variance, so that shrinking every feature gains nothing.
    draw: aeroexp.papers.aircraft_robustness.figures.feature_variance
    methods: [densenet, densenet_hog_center]

claims:
  svm_light:
    text: SIFT + Hu + SVM is about 90% accurate under light corruption.
    measure: >-
      mean(accuracy(sift_hu_svm, aircraft, occlusion_24), accuracy(sift_hu_svm, aircraft, blur_15),
      accuracy(sift_hu_svm, aircraft, gaussian_08), accuracy(sift_hu_svm, aircraft, salt_pepper_15))
    near: 0.9
    tolerance: 0.03
    unit: "%"
    needs: [data]
  svm_occlusion_48:
    text: SIFT + Hu + SVM loses about 4 points of accuracy from a 24 px to a 48 px occlusion.
    measure: >-
      accuracy(sift_hu_svm, aircraft, occlusion_24) - accuracy(sift_hu_svm, aircraft, occlusion_48)
    near: 0.04
    tolerance: 0.02
    unit: points
    needs: [data]
  svm_heavy:
    text: SIFT + Hu + SVM loses 9 points of accuracy or more under each heavier corruption.
    measure: >-
      min(accuracy(sift_hu_svm, aircraft, occlusion_24) - accuracy(sift_hu_svm, aircraft, occlusion_72),
      accuracy(sift_hu_svm, aircraft, occlusion_24) - accuracy(sift_hu_svm, aircraft, occlusion_96),
      accuracy(sift_hu_svm, aircraft, blur_15) - accuracy(sift_hu_svm, aircraft, blur_25),
      accuracy(sift_hu_svm, aircraft, blur_15) - accuracy(sift_hu_svm, aircraft, blur_35),
      accuracy(sift_hu_svm, aircraft, gaussian_08) - accuracy(sift_hu_svm, aircraft, gaussian_15),
      accuracy(sift_hu_svm, aircraft, salt_pepper_15) - accuracy(sift_hu_svm, aircraft, salt_pepper_25))
    at_least: 0.09
    unit: points
    needs: [data]

  densenet_light:
    text: DenseNet is over 95% accurate under each light corruption.
    measure: >-
      min(accuracy(densenet, aircraft, occlusion_24), accuracy(densenet, aircraft, blur_15),
      accuracy(densenet, aircraft, gaussian_08), accuracy(densenet, aircraft, salt_pepper_15))
    above: 0.95
    unit: "%"
    needs: [data]
  densenet_occlusion_48:
    text: DenseNet loses about 3 points of accuracy from a 24 px to a 48 px occlusion.
    measure: >-
      accuracy(densenet, aircraft, occlusion_24) - accuracy(densenet, aircraft, occlusion_48)
    near: 0.03
    tolerance: 0.02
    unit: points
    needs: [data]
  densenet_heavy:
    text: DenseNet loses 7 points of accuracy or more under each heavier corruption.
    measure: >-
      min(accuracy(densenet, aircraft, occlusion_24) - accuracy(densenet, aircraft, occlusion_72),
      accuracy(densenet, aircraft, occlusion_24) - accuracy(densenet, aircraft, occlusion_96),
      accuracy(densenet, aircraft, blur_15) - accuracy(densenet, aircraft, blur_25),
      accuracy(densenet, aircraft, blur_15) - accuracy(densenet, aircraft, blur_35),
      accuracy(densenet, aircraft, gaussian_08) - accuracy(densenet, aircraft, gaussian_15),
      accuracy(densenet, aircraft, salt_pepper_15) - accuracy(densenet, aircraft, salt_pepper_25))
    at_least: 0.07
    unit: points
    needs: [data]
  densenet_beats_svm:
    text: DenseNet is more accurate than SIFT + Hu + SVM.
    measure: accuracy(densenet, aircraft) - accuracy(sift_hu_svm, aircraft)
    above: 0
    unit: points

  gain_occlusion:
    text: Under occlusion, DenseNet + HOG + centre loss averages at least 5 points of accuracy above DenseNet.
    main: true
    measure: >-
      mean(accuracy(densenet_hog_center, aircraft, occlusion_24),
      accuracy(densenet_hog_center, aircraft, occlusion_48),
      accuracy(densenet_hog_center, aircraft, occlusion_72),
      accuracy(densenet_hog_center, aircraft, occlusion_96))
      - mean(accuracy(densenet, aircraft, occlusion_24), accuracy(densenet, aircraft, occlusion_48),
      accuracy(densenet, aircraft, occlusion_72), accuracy(densenet, aircraft, occlusion_96))
    at_least: 0.05
    unit: points
  gain_blur:
    text: Under blur, DenseNet + HOG + centre loss averages at least 5 points of accuracy above DenseNet.
    main: true
    measure: >-
      mean(accuracy(densenet_hog_center, aircraft, blur_15),
      accuracy(densenet_hog_center, aircraft, blur_25),
      accuracy(densenet_hog_center, aircraft, blur_35)) - mean(accuracy(densenet, aircraft, blur_15),
      accuracy(densenet, aircraft, blur_25), accuracy(densenet, aircraft, blur_35))
    at_least: 0.05
    unit: points
  gain_noise:
    text: Under noise, DenseNet + HOG + centre loss averages at least 5 points of accuracy above DenseNet.
    main: true
    measure: >-
      mean(accuracy(densenet_hog_center, aircraft, gaussian_08),
      accuracy(densenet_hog_center, aircraft, gaussian_15),
      accuracy(densenet_hog_center, aircraft, salt_pepper_15),
      accuracy(densenet_hog_center, aircraft, salt_pepper_25))
      - mean(accuracy(densenet, aircraft, gaussian_08), accuracy(densenet, aircraft, gaussian_15),
      accuracy(densenet, aircraft, salt_pepper_15), accuracy(densenet, aircraft, salt_pepper_25))
    at_least: 0.05
    unit: points
  stable:
    text: DenseNet + HOG + centre loss is stable, losing at most 5 points of accuracy from the lightest to the heaviest corruptions.
    measure: >-
      mean(accuracy(densenet_hog_center, aircraft, occlusion_24),
      accuracy(densenet_hog_center, aircraft, blur_15),
      accuracy(densenet_hog_center, aircraft, gaussian_08),
      accuracy(densenet_hog_center, aircraft, salt_pepper_15))
      - mean(accuracy(densenet_hog_center, aircraft, occlusion_96),
      accuracy(densenet_hog_center, aircraft, blur_35),
      accuracy(densenet_hog_center, aircraft, gaussian_15),
      accuracy(densenet_hog_center, aircraft, salt_pepper_25))
    at_most: 0.05
    unit: points

  converges_faster:
    text: DenseNet + HOG + centre loss converges faster than DenseNet, with a higher validation accuracy in the first quarter of training.
    measure: early_accuracy(densenet_hog_center, aircraft) - early_accuracy(densenet, aircraft)
    above: 0
    unit: points
  oscillates_less:
    text: The validation accuracy of DenseNet + HOG + centre loss swings less than DenseNet's in the last quarter of training.
    measure: accuracy_swing(densenet, aircraft) - accuracy_swing(densenet_hog_center, aircraft)
    above: 0
    unit: points
  densenet_swing:
    text: DenseNet's validation accuracy swings by about 0.04 in the last quarter of training.
    measure: accuracy_swing(densenet, aircraft)
    near: 0.04
    tolerance: 0.02
    needs: [data]

  tighter_classes:
    text: DenseNet + HOG + centre loss leaves less of its features' variance within classes than DenseNet.
    measure: spread(densenet, aircraft) - spread(densenet_hog_center, aircraft)
    above: 0
  center_loss_tightens:
    text: Adding centre loss to DenseNet + HOG lowers the features' variance within classes (sweep runs).
    measure: spread(hog, holdout) - spread(both, holdout)
    above: 0
  tighter_when_heavy:
    text: The lead of DenseNet + HOG + centre loss over DenseNet in within-class variance is wider under a 96 px occlusion, a 35 px blur and Gaussian noise of 0.15 than on average.
    measure: >-
      mean(spread(densenet, aircraft, occlusion_96), spread(densenet, aircraft, blur_35),
      spread(densenet, aircraft, gaussian_15))
      - mean(spread(densenet_hog_center, aircraft, occlusion_96),
      spread(densenet_hog_center, aircraft, blur_35),
      spread(densenet_hog_center, aircraft, gaussian_15)) - spread(densenet, aircraft) +
      spread(densenet_hog_center, aircraft)
    above: 0

  best_lambda:
    text: DenseNet + HOG + centre loss is most accurate when the centre loss has the weight λ = 0.01 (sweep runs).
    measure: >-
      accuracy(lambdas[0.01], holdout) - max(accuracy(lambdas[0], holdout), accuracy(lambdas[0.001], holdout),
      accuracy(lambdas[0.1], holdout))
    at_least: 0
    unit: points
  best_alpha:
    text: DenseNet + HOG + centre loss is most accurate when the centres have the learning rate α = 0.4 (sweep runs).
    measure: >-
      accuracy(alphas[0.4], holdout) - max(accuracy(alphas[0.01], holdout), accuracy(alphas[0.5], holdout),
      accuracy(alphas[1], holdout))
    at_least: 0
    unit: points
  zero_lambda_is_worse:
    text: Without centre loss (λ = 0), DenseNet + HOG is clearly less accurate than with λ = 0.01, by 2 points or more (sweep runs).
    measure: accuracy(lambdas[0.01], holdout) - accuracy(lambdas[0], holdout)
    at_least: 0.02
    unit: points
  stable_in_lambda:
    text: The accuracy of DenseNet + HOG + centre loss stays within 5 points for weights λ from 0.001 to 0.1 (sweep runs).
    measure: >-
      max(accuracy(lambdas[0.001], holdout), accuracy(lambdas[0.01], holdout),
      accuracy(lambdas[0.1], holdout)) - min(accuracy(lambdas[0.001], holdout),
      accuracy(lambdas[0.01], holdout), accuracy(lambdas[0.1], holdout))
    at_most: 0.05
    unit: points
  stable_in_alpha:
    text: The accuracy of DenseNet + HOG + centre loss stays within 5 points for centre learning rates α from 0.01 to 1 (sweep runs).
    measure: >-
      max(accuracy(alphas[0.01], holdout), accuracy(alphas[0.4], holdout), accuracy(alphas[1], holdout))
      - min(accuracy(alphas[0.01], holdout), accuracy(alphas[0.4], holdout), accuracy(alphas[1], holdout))
    at_most: 0.05
    unit: points

presets:
  demo: # A task that every method can learn in seconds: three airframes, in steady light.
    overrides: {augmentation.colour: 0, augmentation.zoom: 0}
    settings:
      small: {method.stem_stride: 2, method.learning_rate: 0.005}
      svm_training: {method.laps: 4}
      training: {like: small, method.size: 64, method.epochs: 14, method.batch_size: 16}
      sweep_training: {like: small, method.size: 32, method.epochs: 6, augmentation.conditions: [blur_15]}
    datasets:
      aircraft:
        dataset: aircraft_synthetic
        dataset.kinds: [airliner, delta, flying_wing]
        dataset.train_per_class: 60
        dataset.val_per_class: 8
        dataset.test_per_class: 20
        label: Aircraft (synthetic)
        note: The networks train for seconds here, too briefly to compare them.
      holdout:
        like: aircraft
        label: Aircraft (synthetic)
        note: The sweeps train smaller networks for six epochs here.

  public: # The claims are judged on the paper's recipe. Ours has rows of its own.
    seeds: [0, 1]
    settings:
      seen: {developed_on: [aircraft5]}
      svm_training: {like: [seen, paper_augmentation]}
      training: {like: [seen, paper_recipe], method.epochs: 40}
      sweep_training: {like: [seen, paper_recipe], method.epochs: 16}
      only_shown: {like: sweep_training, seeds: [0]}
    datasets:
      aircraft: {dataset: aircraft5, label: Aircraft-5, seeds: [0], folds: 5}
    methods:
      our_svm: {like: seen, method: sift_hu_svm, label: "SIFT + Hu + SVM, our recipe"}
      our_densenet: {like: seen, method: densenet, label: "DenseNet, our recipe"}
      our_joint: {like: seen, method: densenet_hog_center, label: "DenseNet + HOG + centre loss, our recipe"}
      pretrained_robust: {like: seen, label: Restoration + DINOv2}

  paper: # The paper's training. Its images are private, so these are still other aircraft.
    seeds: [0, 1, 2]
    overrides: # the paper's augmentation, for methods that an extending file adds too
      augmentation.rotations: [0, 60, 120, 180]
      augmentation.flips: false
      augmentation.zoom: 0
      augmentation.shift: 0
      augmentation.colour: 0
    settings:
      training: {like: paper_recipe}
      sweep_training: {like: paper_recipe}
    datasets:
      aircraft: {dataset: mtarsi, label: MTARSI, otherwise: {dataset: aircraft5, label: Aircraft-5}}
    methods:
      pretrained: {label: DINOv2 + linear head, seeds: [0]}
