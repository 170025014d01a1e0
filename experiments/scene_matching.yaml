title: "Scene matching: an infrared patch in a visible image"
paper: Liu Gang, Zhou Heng, Liang Xiaogeng and Wang Mingjing (2016), doi:10.16526/j.cnki.11-4762/tp.2016.08.061
proposal: >-
  Describe an infrared patch by its Krawtchouk moment invariants, and let a back-propagation (BP)
  network give its place in the visible image, faster and more accurately than a search.
proposed: krawtchouk_bp
seeds: [0]
overrides: {augmentation: patch_rotation}
main_table: table5
main_figure: by_rotation

methods:
  krawtchouk_bp: {method: krawtchouk_bp, label: Krawtchouk + BP}
  nearest_patch: {method: nearest_patch, label: Nearest training patch}
  gradient_mi: {method: gradient_mi, label: Gradient mutual information}
  wavelet_hu: {method: wavelet_hu, label: Wavelet Hu}
  ncc: {method: ncc, label: Normalised cross-correlation}
  krawtchouk_search: {method: krawtchouk_search, label: Krawtchouk search (ours)}
  structure_correlation: {method: structure_correlation, label: Structure correlation (ours)}

variants: # what the paper leaves open
  bp_p: {method: krawtchouk_bp, method.p: 0.1, label: "BP, p = 0.1", seeds: [0], developed_on: [m3svd, pairs_synthetic]}
  bp_no_pca: {method: krawtchouk_bp, method.variance: 1, label: "BP, all six components", seeds: [0]}
  bp_turned: {method: krawtchouk_bp, augmentation.train_rotation: 15, label: "BP, trained on turned patches", seeds: [0]}
  nearest_invariants: {method: nearest_patch, method.features: invariants, label: Nearest training patch by invariants, seeds: [0]}

datasets:
  known:
    dataset: m3svd
    label: Known scene
    note: The paper's protocol, on public videos.
  unseen:
    dataset: roadscene
    dataset.patches: 10
    label: Unseen scene
    note: Our protocol. Every default was tuned on the other half of the pairs.

tables:
  table1:
    title: Krawtchouk invariants, log|Q|, of three patches
    note: >-
      Shifted is 10 px right and up, turned is 10° clockwise. The theory covers a whole object on
      black; a patch cut afresh from the changed scene has other content.
    draw: aeroexp.papers.scene_matching.figures.descriptors
    methods: [krawtchouk_bp]
    datasets: [known]
  table2:
    title: The Krawtchouk invariants of three patches, after principal component analysis
    note: The patches are changed as in Table 1.
    draw: aeroexp.papers.scene_matching.figures.descriptors
    options: {prefix: "y"}
    methods: [krawtchouk_bp]
    datasets: [known]
  table3:
    title: True and found positions (x, y) of upright patches in the first test frames
    draw: aeroexp.papers.scene_matching.figures.positions
    methods: [krawtchouk_bp, nearest_patch, structure_correlation, added]
    datasets: [known]
  table4:
    title: Signed error (dx, dy) with the patch rotated, in the first test frames
    note: In pixels; right and down are positive.
    draw: aeroexp.papers.scene_matching.figures.signed_errors
    methods: [krawtchouk_bp, structure_correlation, added]
    datasets: [known]
  table5:
    title: Share within 5 px, error and time, for upright patches
    note: >-
      Krawtchouk + BP and the nearest training patch never look at the visible image: they recall
      the places of their training patches. Times include all work on the visible image.
    metrics: [match_rate, scene_match_rate, error_median_px, latency_ms_p50]
    conditions: [rotation_0]
  rotation:
    title: Share within 5 px, by rotation
    metrics: [match_rate]
    conditions: [rotation_0, rotation_5, rotation_10, rotation_15]
  open_choices:
    title: Share within 5 px in the known scene, with other choices where the paper leaves them open
    metrics: [match_rate]
    conditions: [rotation_0, rotation_5, rotation_10, rotation_15]
    methods: [krawtchouk_bp, bp_p, bp_no_pca, bp_turned, nearest_invariants, nearest_patch]
    datasets: [known]

figures:
  fig1:
    title: The three infrared patches of Table 1
    draw: aeroexp.papers.scene_matching.figures.studied_patches
    methods: [krawtchouk_bp]
    datasets: [known]
  fig2:
    title: The training curve of Krawtchouk + BP
    draw: aeroexp.papers.scene_matching.figures.training_curve
    methods: [krawtchouk_bp]
    datasets: [known]
  fig3:
    title: Krawtchouk + BP on the first video pair
    draw: aeroexp.tasks.matching.figures.pair
    methods: [krawtchouk_bp]
    datasets: [known]
  fig4:
    title: Krawtchouk + BP on the second video pair
    draw: aeroexp.tasks.matching.figures.pair
    options: {scene: 2}
    methods: [krawtchouk_bp]
    datasets: [known]
  fig5:
    title: Rotated patches, and the error of Krawtchouk + BP
    draw: aeroexp.papers.scene_matching.figures.rotated_patches
    methods: [krawtchouk_bp]
    datasets: [known]
  unseen_pair:
    title: Structure correlation on an unseen pair
    draw: aeroexp.tasks.matching.figures.pair
    methods: [structure_correlation]
    datasets: [unseen]
  by_rotation:
    title: Share within 5 px, against the patch's rotation
    plot: line
    x: strength
    y: match_rate
    interval: none # seven bands would hide each other
  errors:
    title: Share of patches within each distance, over all rotations
    draw: aeroexp.tasks.matching.figures.error_curves

claims:
  four_components:
    text: Four principal components hold 95% of the variance of the Krawtchouk invariants.
    measure: variance_in_4(krawtchouk_bp, known)
    at_least: 0.95
    unit: "%"
  all_frames_matched:
    text: In a known scene, Krawtchouk + BP matches every test frame.
    main: true
    measure: match_rate(krawtchouk_bp, known, rotation_0)
    at_least: 1
    unit: "%"
  accurate_under_rotation:
    text: In a known scene, Krawtchouk + BP stays accurate up to 15° of rotation (taken as 90% within 5 px at each angle).
    measure: >-
      min(match_rate(krawtchouk_bp, known, rotation_5), match_rate(krawtchouk_bp, known, rotation_10),
      match_rate(krawtchouk_bp, known, rotation_15))
    at_least: 0.9
    unit: "%"
  more_accurate_than_gradient_mi:
    text: In a known scene, Krawtchouk + BP is more accurate than gradient mutual information.
    main: true
    measure: match_rate(krawtchouk_bp, known, rotation_0) - match_rate(gradient_mi, known, rotation_0)
    above: 0
    unit: points
  more_accurate_than_wavelet_hu:
    text: In a known scene, Krawtchouk + BP is more accurate than wavelet Hu.
    measure: match_rate(krawtchouk_bp, known, rotation_0) - match_rate(wavelet_hu, known, rotation_0)
    above: 0
    unit: points
  # Speed is judged on the unseen scenes, which have enough independent pairs for an interval.
  faster_than_both:
    text: Krawtchouk + BP is faster than gradient mutual information and wavelet Hu.
    main: true
    measure: >-
      min(latency_ms_p50(gradient_mi, unseen), latency_ms_p50(wavelet_hu, unseen))
      / latency_ms_p50(krawtchouk_bp, unseen)
    above: 1
    unit: ×
  gradient_mi_slowest:
    text: Gradient mutual information is slower than both wavelet Hu and Krawtchouk + BP.
    measure: >-
      latency_ms_p50(gradient_mi, unseen)
      / max(latency_ms_p50(wavelet_hu, unseen), latency_ms_p50(krawtchouk_bp, unseen))
    above: 1
    unit: ×

  network_adds_accuracy:
    text: "Our question: in a known scene, Krawtchouk + BP is more accurate than the nearest training patch, over all rotations."
    measure: match_rate(krawtchouk_bp, known) - match_rate(nearest_patch, known)
    above: 0
    unit: points
  lead_in_unseen_scenes:
    text: "Our question: Krawtchouk + BP is more accurate than gradient mutual information in unseen scenes too."
    measure: match_rate(krawtchouk_bp, unseen, rotation_0) - match_rate(gradient_mi, unseen, rotation_0)
    above: 0
    unit: points
  ours_is_best_unseen:
    text: "Our claim: in unseen scenes, structure correlation is more accurate than every baseline."
    measure: >-
      match_rate(structure_correlation, unseen, rotation_0)
      - max(match_rate(gradient_mi, unseen, rotation_0), match_rate(wavelet_hu, unseen, rotation_0),
      match_rate(ncc, unseen, rotation_0))
    above: 0
    unit: points

presets:
  demo:
    datasets:
      known:
        dataset: pairs_synthetic
        dataset.protocol: known
        dataset.count: 2
        dataset.patches: [3, 1]
        label: Known scene
      unseen: {dataset: pairs_synthetic, dataset.patches: 6, label: Unseen scene}
    tables:
      open_choices: null
  public:
    seeds: [0, 1, 2]
  paper: # the paper's videos are private, so this is the public data with more patches and seeds
    seeds: [0, 1, 2, 3, 4]
    datasets:
      unseen:
        dataset: roadscene
        label: Unseen scene
        note: Our protocol. Every default was tuned on the other half of the pairs.
