# The pictures of docs/figures.md, on generated data. scripts/gallery redraws them.
seeds: [0, 1]
methods:
  svm: {method.features: hog, label: SVM}
  buckets: {method: ssim_bucket_svm, method.features: hog, label: Buckets + SVM}
variants:
  costs: {like: svm, sweep: {method.C: [0.1, 1, 10, 100]}}
  ncc: {label: NCC, seeds: [0]}
  structure_correlation: {label: Structure correlation, seeds: [0]}
  kcf: {label: KCF, seeds: [0]}
  dsst: {label: DSST, seeds: [0]}
datasets:
  craft: {dataset: spacecraft_synthetic, label: Spacecraft}
  pairs: {dataset: pairs_synthetic, dataset.patches: 4, augmentation: patch_rotation, label: Pairs}
  sea: {dataset: sea_synthetic, dataset.frames: 30, dataset.attributes: attributes.csv, label: Sea}
  shake: {like: sea, augmentation: sea_shake, label: Shaken}
tables:
  table1: {datasets: [craft]}
figures:
  line: {plot: line, x: method.C, y: map, log_x: true, methods: [costs], datasets: [craft], width: column}
  scatter: {plot: scatter, x: precision_at_20, y: success_auc, methods: [kcf, dsst], datasets: [sea], width: column}
  bars: {plot: bars, x: attribute, y: success_auc, methods: [kcf, dsst], datasets: [sea], width: column}
  classification_confusion_matrix:
    draw: aeroexp.tasks.classification.figures.confusion_matrix
    methods: [svm]
    datasets: [craft]
  classification_sample_images:
    draw: aeroexp.tasks.classification.figures.sample_images
    methods: [svm]
    datasets: [craft]
  classification_worst_cases:
    draw: aeroexp.tasks.classification.figures.worst_cases
    methods: [svm]
    datasets: [craft]
  matching_error_curves:
    draw: aeroexp.tasks.matching.figures.error_curves
    methods: [structure_correlation, ncc]
    datasets: [pairs]
  matching_pair:
    draw: aeroexp.tasks.matching.figures.pair
    methods: [structure_correlation, ncc]
    datasets: [pairs]
  matching_worst_cases:
    draw: aeroexp.tasks.matching.figures.worst_cases
    methods: [structure_correlation, ncc]
    datasets: [pairs]
  tracking_plots:
    draw: aeroexp.tasks.tracking.figures.plots
    methods: [kcf, dsst]
    datasets: [sea]
  tracking_plots_by_scale:
    draw: aeroexp.tasks.tracking.figures.plots_by_scale
    methods: [kcf, dsst]
    datasets: [sea]
  tracking_plots_by_attribute:
    draw: aeroexp.tasks.tracking.figures.plots_by_attribute
    methods: [kcf, dsst]
    datasets: [sea]
  tracking_frames:
    draw: aeroexp.tasks.tracking.figures.frames
    methods: [kcf, dsst]
    datasets: [sea]
  tracking_worst_cases:
    draw: aeroexp.tasks.tracking.figures.worst_cases
    methods: [kcf, dsst]
    datasets: [shake]
