title: Template matching beside KCF
seeds: [0]
methods:
  kcf: {}
  template_tracker: {}
datasets:
  sea_synthetic: {dataset.videos: 3} # or {dataset: sequence_folder, dataset.root: my_videos}
tables:
  scores: {title: One-pass evaluation, metrics: [precision_at_20, success_auc, fps]}
