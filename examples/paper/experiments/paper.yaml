title: Edge grids for spacecraft in fog
proposal: Sum edge strength by direction in a grid of cells, so that spacecraft are recognised in fog.
proposed: ours
main_figure: fog
seeds: [0, 1, 2]
names:
  method.alpha: {text: α, latex: '$\alpha$'}
  dataset.train_per_class: Training images per class

methods:
  kmeans: {label: k-means}
  svm: {method.features: hog, label: {text: HOG + SVM, latex: 'HOG + SVM~\cite{hog}'}}
  ours: {method: edge_grid, label: Edge grid (ours)}

variants:
  penalties: {like: ours, sweep: {method.alpha: [0.001, 0.01, 0.1, 1, 10]}}
  kcf: {label: KCF}
  dsst: {label: DSST}
  samf: {label: SAMF}

datasets:
  clear: {dataset: spacecraft_synthetic, label: Clear}
  foggy:
    like: clear
    label: Fog
    augmentation: custom
    augmentation.function: weather.fog
    augmentation.strengths: [0.2, 0.4, 0.6, 0.8]
  few: {like: clear, label: Clear, sweep: {dataset.train_per_class: [2, 5, 10, 20, 40]}}
  sea: {dataset: sea_synthetic, dataset.videos: 6, dataset.frames: 40, label: Sea}

tables:
  main:
    title: Recognising spacecraft, clear and averaged over four strengths of fog
    datasets: [clear, foggy]
    metrics: [accuracy, map]
    percent: true
    mark: top_two
    rules_after: [svm]
    n: false

figures:
  learning_curve:
    plot: line
    x: dataset.train_per_class
    y: accuracy
    datasets: [few]
    log_x: true
    percent: true
    width: column
  penalty:
    plot: line
    x: method.alpha
    y: accuracy
    methods: [svm, penalties]
    datasets: [clear]
    log_x: true
    percent: true
    width: column
  fog:
    plot: line
    x: strength
    y: accuracy
    datasets: [foggy]
    percent: true
    width: column
  trackers:
    plot: scatter
    x: fps
    y: success_auc
    methods: [kcf, dsst, samf]
    datasets: [sea]
    log_x: true
    width: column

claims:
  beats_kmeans:
    text: The edge grid is more accurate than k-means.
    measure: accuracy(ours, clear) - accuracy(kmeans, clear)
    above: 0
    unit: points
  beats_svm_in_fog:
    text: In thick fog, the edge grid is more accurate than HOG + SVM.
    measure: accuracy(ours, foggy, fog_0.8) - accuracy(svm, foggy, fog_0.8)
    above: 0
    unit: points
