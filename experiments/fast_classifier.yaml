title: "Fast classifier: SSIM buckets, then a linear SVM in each"
paper: Ye Zhipeng, Jia Rui, Yang Yong, Qi Huan and Liang Hao, on fast classifier learning for spacecraft
proposal: >-
  Sort images into buckets by structural similarity (SSIM), and train a linear support vector
  machine (SVM) in each, to classify better and train faster than one SVM on all the images.
proposed: ssim_bucket_svm
seeds: [0, 1, 2]
main_figure: by_buckets

methods:
  kmeans:
    method: kmeans
    label: k-means
    choose: {method.buckets: [4, 16, 64, 256]}
    choose_by: val/map
  svm: {method: svm, label: SVM}
  ssim_bucket_svm:
    method: ssim_bucket_svm
    label: SSIM buckets + SVM
    choose: {method.buckets: [2, 4, 8, 16]}
    choose_by: val/map

variants:
  # The paper's solver, on which its claims about training time are judged.
  svm_liblinear: {method: svm, method.solver: liblinear, method.features: hog, label: "SVM, LIBLINEAR on HOG"}
  buckets_liblinear:
    method: ssim_bucket_svm
    method.solver: liblinear
    method.features: hog
    label: Buckets + SVM, LIBLINEAR on HOG
    choose: {method.buckets: [2, 4, 8, 16]}
    choose_by: val/map
  # What the paper leaves open.
  buckets: {method: ssim_bucket_svm, sweep: {method.buckets: [2, 4, 8, 16]}, label: SSIM buckets + SVM, seeds: [0]}
  svm_pixels: {method: svm, method.features: pixels, label: "SVM, pixels", seeds: [0]}
  buckets_pixels: {method: ssim_bucket_svm, method.features: pixels, label: "Buckets + SVM, pixels, k = 4", seeds: [0]}

datasets:
  voc: {dataset: voc2007, label: VOC 2007}
  caltech: {dataset: caltech101, label: Caltech-101}
  spacecraft:
    dataset: image_folder
    dataset.root: ${data_dir:}/spacecraft
    dataset.test_fraction: 0.5
    dataset.val_fraction: 0
    label: Spacecraft
    otherwise: {dataset: spacecraft_synthetic, label: Spacecraft (synthetic)}

tables:
  table1:
    title: Mean average precision
    note: On VOC 2007, average precision is its 11-point one, without difficult images. Elsewhere it uses all points.
    metrics: [map]
  table2:
    title: Training time
    note: The paper's solver is LIBLINEAR. The other SVM rows use ours, on dense SIFT.
    metrics: [fit_seconds]
    methods: [kmeans, svm_liblinear, buckets_liblinear, svm, ssim_bucket_svm, added]
    relative_to: buckets_liblinear
  time_by_part:
    title: Training time, by part
    note: Features include decoding.
    metrics: [features_seconds, solver_seconds]
    methods: [svm_liblinear, buckets_liblinear, svm, ssim_bucket_svm]
  table3: {title: Time per image, metrics: [latency_ms_p50], relative_to: ssim_bucket_svm}
  accuracy:
    title: Accuracy
    note: Where an image has several labels, the top class is right if it is one of them.
    metrics: [accuracy]
  open_choices:
    title: MAP with other numbers of buckets and other features
    note: Unless a row says otherwise, the features are dense SIFT.
    metrics: [map]
    methods:
      [svm, ssim_bucket_svm, buckets, svm_liblinear, buckets_liblinear, svm_pixels, buckets_pixels]

figures:
  fig6:
    title: Sample images of each dataset
    draw: aeroexp.tasks.classification.figures.sample_images
    methods: [ssim_bucket_svm]
  fig7:
    title: Confusion matrix on VOC 2007
    note: Over the images with one label. Cells under 5% are blank.
    draw: aeroexp.tasks.classification.figures.confusion_matrix
    methods: [ssim_bucket_svm]
    datasets: [voc]
  fig8:
    title: Confusion matrix on spacecraft
    note: Cells under 5% are blank.
    draw: aeroexp.tasks.classification.figures.confusion_matrix
    methods: [ssim_bucket_svm]
    datasets: [spacecraft]
  by_buckets:
    title: MAP against the number of buckets
    plot: line
    x: method.buckets
    y: map
    log_x: true
    x_label: Buckets
    methods: [svm, buckets]

claims:
  map_above_kmeans_voc:
    text: On VOC, SSIM buckets + SVM has a higher MAP than k-means alone.
    measure: map(ssim_bucket_svm, voc) - map(kmeans, voc)
    above: 0
    unit: points
  map_above_kmeans_caltech:
    text: On Caltech, SSIM buckets + SVM has a higher MAP than k-means alone.
    measure: map(ssim_bucket_svm, caltech) - map(kmeans, caltech)
    above: 0
    unit: points
  map_above_kmeans_spacecraft:
    text: On spacecraft, SSIM buckets + SVM has a higher MAP than k-means alone.
    main: true
    measure: map(ssim_bucket_svm, spacecraft) - map(kmeans, spacecraft)
    above: 0
    unit: points
  map_above_svm_voc:
    text: On VOC, SSIM buckets + SVM has a higher MAP than one SVM.
    main: true
    measure: map(ssim_bucket_svm, voc) - map(svm, voc)
    above: 0
    unit: points
  map_above_svm_caltech:
    text: On Caltech, SSIM buckets + SVM has a higher MAP than one SVM.
    main: true
    measure: map(ssim_bucket_svm, caltech) - map(svm, caltech)
    above: 0
    unit: points
  map_above_svm_spacecraft:
    text: On spacecraft, SSIM buckets + SVM has a higher MAP than one SVM.
    main: true
    measure: map(ssim_bucket_svm, spacecraft) - map(svm, spacecraft)
    above: 0
    unit: points

  # The paper does not say whether its gains are points or ratios.
  gain_points_voc:
    text: On VOC, the MAP of SSIM buckets + SVM is 19.1 points above that of k-means.
    measure: map(ssim_bucket_svm, voc) - map(kmeans, voc)
    near: 0.191
    tolerance: 0.05
    unit: points
    needs: [data]
  gain_ratio_voc:
    text: On VOC, the MAP of SSIM buckets + SVM is 19.1% above that of k-means, as a ratio.
    measure: map(ssim_bucket_svm, voc) / map(kmeans, voc) - 1
    near: 0.191
    tolerance: 0.05
    unit: "%"
    needs: [data]
  gain_points_caltech:
    text: On Caltech, the MAP of SSIM buckets + SVM is 27.7 points above that of k-means.
    measure: map(ssim_bucket_svm, caltech) - map(kmeans, caltech)
    near: 0.277
    tolerance: 0.05
    unit: points
    needs: [data]
  gain_ratio_caltech:
    text: On Caltech, the MAP of SSIM buckets + SVM is 27.7% above that of k-means, as a ratio.
    measure: map(ssim_bucket_svm, caltech) / map(kmeans, caltech) - 1
    near: 0.277
    tolerance: 0.05
    unit: "%"
    needs: [data]
  gain_points_spacecraft:
    text: On spacecraft, the MAP of SSIM buckets + SVM is 20.8 points above that of k-means.
    measure: map(ssim_bucket_svm, spacecraft) - map(kmeans, spacecraft)
    near: 0.208
    tolerance: 0.05
    unit: points
    needs: [data]
  gain_ratio_spacecraft:
    text: On spacecraft, the MAP of SSIM buckets + SVM is 20.8% above that of k-means, as a ratio.
    measure: map(ssim_bucket_svm, spacecraft) / map(kmeans, spacecraft) - 1
    near: 0.208
    tolerance: 0.05
    unit: "%"
    needs: [data]

  training_cost_voc:
    text: On VOC, SSIM buckets + SVM takes 54% longer to train than k-means.
    measure: fit_seconds(buckets_liblinear, voc) / fit_seconds(kmeans, voc) - 1
    near: 0.54
    tolerance: 0.1
    unit: "%"
    needs: [data]
  training_cost_caltech:
    text: On Caltech, SSIM buckets + SVM takes 43% longer to train than k-means.
    measure: fit_seconds(buckets_liblinear, caltech) / fit_seconds(kmeans, caltech) - 1
    near: 0.43
    tolerance: 0.1
    unit: "%"
    needs: [data]
  training_cost_spacecraft:
    text: On spacecraft, SSIM buckets + SVM takes 32% longer to train than k-means.
    measure: fit_seconds(buckets_liblinear, spacecraft) / fit_seconds(kmeans, spacecraft) - 1
    near: 0.32
    tolerance: 0.1
    unit: "%"
    needs: [data]
  trains_faster_voc:
    text: On VOC, SSIM buckets + SVM trains faster than one SVM, both with LIBLINEAR.
    measure: fit_seconds(svm_liblinear, voc) / fit_seconds(buckets_liblinear, voc)
    above: 1
    unit: ×
  trains_faster_caltech:
    text: On Caltech, SSIM buckets + SVM trains faster than one SVM, both with LIBLINEAR.
    main: true
    measure: fit_seconds(svm_liblinear, caltech) / fit_seconds(buckets_liblinear, caltech)
    above: 1
    unit: ×
  trains_faster_spacecraft:
    text: On spacecraft, SSIM buckets + SVM trains faster than one SVM, both with LIBLINEAR.
    main: true
    measure: fit_seconds(svm_liblinear, spacecraft) / fit_seconds(buckets_liblinear, spacecraft)
    above: 1
    unit: ×
  time_lead_grows:
    text: The speed-up in training of SSIM buckets + SVM over one SVM grows from 5 to 20 to 101 classes.
    measure: >-
      min(fit_seconds(svm_liblinear, voc) / fit_seconds(buckets_liblinear, voc)
      - fit_seconds(svm_liblinear, spacecraft) / fit_seconds(buckets_liblinear, spacecraft),
      fit_seconds(svm_liblinear, caltech) / fit_seconds(buckets_liblinear, caltech)
      - fit_seconds(svm_liblinear, voc) / fit_seconds(buckets_liblinear, voc))
    above: 0
  map_lead_grows:
    text: The lead in MAP of SSIM buckets + SVM over one SVM grows from 5 to 20 to 101 classes.
    measure: >-
      min((map(ssim_bucket_svm, voc) - map(svm, voc))
      - (map(ssim_bucket_svm, spacecraft) - map(svm, spacecraft)),
      (map(ssim_bucket_svm, caltech) - map(svm, caltech))
      - (map(ssim_bucket_svm, voc) - map(svm, voc)))
    above: 0
    unit: points

  real_time_voc:
    text: On VOC, SSIM buckets + SVM takes at most 41.67 ms an image (24 frames/s), here on this machine.
    measure: latency_ms_p95(ssim_bucket_svm, voc)
    at_most: 41.67
    unit: ms
  real_time_caltech:
    text: On Caltech, SSIM buckets + SVM takes at most 41.67 ms an image (24 frames/s), here on this machine.
    measure: latency_ms_p95(ssim_bucket_svm, caltech)
    at_most: 41.67
    unit: ms
  real_time_spacecraft:
    text: On spacecraft, SSIM buckets + SVM takes at most 41.67 ms an image (24 frames/s), here on this machine.
    measure: latency_ms_p95(ssim_bucket_svm, spacecraft)
    at_most: 41.67
    unit: ms
  dsp_latency_voc:
    text: On VOC, SSIM buckets + SVM takes 37.51 ms an image on the paper's signal processor.
    measure: latency_ms_p50(ssim_bucket_svm, voc)
    near: 37.51
    tolerance: 4
    unit: ms
    needs: [data, hardware]
  dsp_training_voc:
    text: On VOC, SSIM buckets + SVM takes 30,814.5 s to train on the paper's signal processor.
    measure: fit_seconds(buckets_liblinear, voc)
    near: 30814.5
    tolerance: 3100
    unit: s
    needs: [data, hardware]
  dsp_latency_caltech:
    text: On Caltech, SSIM buckets + SVM takes 40.12 ms an image on the paper's signal processor.
    measure: latency_ms_p50(ssim_bucket_svm, caltech)
    near: 40.12
    tolerance: 4
    unit: ms
    needs: [data, hardware]
  dsp_training_caltech:
    text: On Caltech, SSIM buckets + SVM takes 48,542.8 s to train on the paper's signal processor.
    measure: fit_seconds(buckets_liblinear, caltech)
    near: 48542.8
    tolerance: 4900
    unit: s
    needs: [data, hardware]
  dsp_latency_spacecraft:
    text: On spacecraft, SSIM buckets + SVM takes 34.46 ms an image on the paper's signal processor.
    measure: latency_ms_p50(ssim_bucket_svm, spacecraft)
    near: 34.46
    tolerance: 3
    unit: ms
    needs: [data, hardware]
  dsp_training_spacecraft:
    text: On spacecraft, SSIM buckets + SVM takes 1,842.7 s to train on the paper's signal processor.
    measure: fit_seconds(buckets_liblinear, spacecraft)
    near: 1842.7
    tolerance: 180
    unit: s
    needs: [data, hardware]

presets:
  demo:
    datasets:
      voc: null
      caltech: null
      spacecraft: {dataset: spacecraft_synthetic, label: Spacecraft (synthetic)}
    figures:
      fig7:
        title: Confusion matrix of one SVM on spacecraft
        note: It stands in for the paper's matrix on VOC 2007, which preset=public draws.
        draw: aeroexp.tasks.classification.figures.confusion_matrix
        methods: [svm]
  public:
    methods:
      pretrained: {method: pretrained, label: Pretrained DINOv2-S (ours)}
  paper:
    methods:
      pretrained: {method: pretrained, label: Pretrained DINOv2-S (ours)}
    datasets: # both in full, VOC with its test archive; the paper's spacecraft are private
      voc: {dataset: voc2007, label: VOC 2007, paper_items: 9963}
      caltech:
        dataset: caltech101
        dataset.exclude: []
        label: Caltech-101
        note: With the background folder as a class, as the paper's count of images implies.
        paper_items: 9146
