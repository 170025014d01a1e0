title: Edge correlation beside grey correlation
seeds: [0]
methods:
  ncc: {}
  edge_matcher: {}
datasets:
  pairs_synthetic: {dataset.patches: 4} # or {dataset: pair_folder, dataset.root: my_pairs}
tables:
  matches: {title: Matches, metrics: [match_rate, error_median_px, latency_ms_p50]}
claims:
  edges_help:
    text: Edges match more often than grey levels do.
    measure: match_rate(edge_matcher, pairs_synthetic) - match_rate(ncc, pairs_synthetic)
    above: 0
    unit: points
