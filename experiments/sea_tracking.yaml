title: Tracking at sea, with the horizon and segmentation
paper: Liu, Yue, Chen and Sun, Shanghai University
proposal: >-
  Track boats from a pitching vessel with a kernelised correlation filter (KCF) whose search window
  follows the horizon, and whose box comes from segmenting the boat. Here it is called Sea-KCF.
proposed: sea_kcf
main_figure: success
seeds: [0] # every tracker is deterministic; the seed draws only the shake and generated videos

settings:
  one_pass: {method: sea_kcf, dataset.protocols: [ope], developed_on: [sea_synthetic]}

methods:
  kcf: {method: kcf, label: KCF}
  kcf_wide: {method: kcf_wide, label: "KCF, wide"}
  dsst: {method: dsst, label: DSST}
  samf: {method: samf, label: SAMF}
  kcfdp: {method: kcfdp, label: KCFDP}
  lct: {method: lct, label: LCT}
  sea_kcf: {developed_on: [sea_synthetic], label: Sea-KCF}
  no_horizon: {like: one_pass, method.horizon: false, label: "Sea-KCF, no horizon"}
  no_segmentation: {like: one_pass, method.segmentation: false, label: "Sea-KCF, no segmentation"}
  # Our refinements, each alone and then all together. No claim is judged by them.
  hough: {like: one_pass, method.hough: true, label: Sea-KCF + Hough search}
  hough_no_segmentation: {like: hough, method.segmentation: false, label: "Sea-KCF + Hough search, no segmentation"}
  rim_check: {like: one_pass, method.segmenter.clutter: 0.02, label: Sea-KCF + rim check}
  peak_check: {like: one_pass, method.check_peak: true, label: Sea-KCF + peak check}
  relative_sides: {like: one_pass, method.segmenter.relative_to_first: true, label: Sea-KCF + relative sides}
  running_histograms: {like: one_pass, method.segmenter.histogram_rate: 0.05, label: Sea-KCF + running histograms}
  sea_kcf_refined: {like: one_pass, method: sea_kcf_refined, label: Sea-KCF + all refinements}
  sea_tracker: {developed_on: [sea_synthetic], label: Sea tracker (ours)}
  hybrid_tracker: {developed_on: [sea_synthetic], label: Hybrid tracker (ours)}
  nanotrack: {method: nanotrack, dataset.protocols: [ope], label: OpenCV NanoTrack}
  vittrack: {method: vittrack, dataset.protocols: [ope], label: OpenCV VitTrack}
  opencv_kcf: {method: opencv_kcf, dataset.protocols: [ope], label: OpenCV KCF}
  opencv_csrt: {method: opencv_csrt, dataset.protocols: [ope], label: OpenCV CSRT}

datasets:
  sea: {dataset: sea, dataset.protocols: [ope, tre], label: Sea}
  shake: {like: sea, dataset.protocols: [ope], augmentation: sea_shake, label: Shaken}
  otb: {dataset: otb, label: OTB}
  displaced: {like: sea, dataset.protocols: [ope, sre], label: Sea}

tables:
  table1:
    title: Every tracker, in one pass from the first frame
    methods: [
      kcf, kcf_wide, dsst, samf, kcfdp, lct, sea_kcf, sea_kcf_refined, sea_tracker, hybrid_tracker,
      opencv_kcf, opencv_csrt, nanotrack, vittrack, added
      ]
    datasets: [sea, added]
    metrics: [precision_at_20, success_auc, fps]
  otb:
    title: Every tracker on the Object Tracking Benchmark (OTB)
    methods: [
      kcf, kcf_wide, dsst, samf, kcfdp, lct, sea_kcf, sea_kcf_refined, sea_tracker, hybrid_tracker,
      opencv_kcf, opencv_csrt, nanotrack, vittrack, added
      ]
    datasets: [otb]
    metrics: [precision_at_20, success_auc, fps]
  parts:
    title: Sea-KCF with each part off, and with each of our refinements
    methods: [
      kcf, sea_kcf, no_horizon, no_segmentation, hough, hough_no_segmentation, rim_check,
      peak_check, relative_sides, running_histograms, sea_kcf_refined, added
      ]
    datasets: [sea]
    metrics: [precision_at_20, success_auc, fps]
  shake:
    title: Under camera shake
    methods: [
      kcf, kcf_wide, lct, sea_kcf, no_horizon, no_segmentation, hough, hough_no_segmentation,
      sea_kcf_refined, sea_tracker, hybrid_tracker, nanotrack, added
      ]
    datasets: [shake]
    metrics: [precision_at_20, success_auc, fps]
  tre:
    title: Started from later frames (TRE)
    methods: [kcf, kcf_wide, dsst, samf, kcfdp, lct, sea_kcf, sea_tracker, hybrid_tracker, added]
    datasets: [sea]
    metrics: [tre_precision_at_20, tre_success_auc]
  sre:
    title: Started from a displaced box (SRE)
    methods: [kcf, sea_kcf, sea_tracker, added]
    datasets: [displaced]
    metrics: [sre_precision_at_20, sre_success_auc]
  targets:
    title: Precision at 20 px / success AUC of each target, in one pass
    draw: aeroexp.tasks.tracking.figures.per_target
    methods: [kcf, kcf_wide, dsst, samf, kcfdp, lct, sea_kcf, sea_tracker, hybrid_tracker, added]
    datasets: [sea]

figures:
  success:
    title: Success of every tracker
    draw: aeroexp.tasks.tracking.figures.plots
    options: {kinds: [success]}
    methods: [
      kcf, kcf_wide, dsst, samf, kcfdp, lct, sea_kcf, sea_kcf_refined, sea_tracker, hybrid_tracker,
      opencv_kcf, opencv_csrt, nanotrack, vittrack, added
      ]
    datasets: [sea]
  fig9:
    title: The posterior of sky after each iteration of expectation maximisation (EM)
    draw: aeroexp.papers.sea_tracking.figures.em_iterations
    methods: [sea_kcf]
    datasets: [sea]
  fig10:
    title: From a frame to its horizon
    draw: aeroexp.papers.sea_tracking.figures.horizons
    methods: [sea_kcf]
    datasets: [shake]
  fig11:
    title: The colour map, the edge map and their product, around the true box
    draw: aeroexp.papers.sea_tracking.figures.segmentations
    methods: [sea_kcf]
    datasets: [sea]
  fig12:
    title: The trackers' boxes under camera shake
    draw: aeroexp.tasks.tracking.figures.frames
    methods: [kcf, kcf_wide, lct, sea_kcf, added]
    datasets: [shake]
  fig13:
    title: Precision under camera shake
    draw: aeroexp.tasks.tracking.figures.plots
    options: {kinds: [precision]}
    methods: [kcf, kcf_wide, lct, sea_kcf, added]
    datasets: [shake]
  fig14:
    title: The trackers' boxes under changes of scale
    draw: aeroexp.tasks.tracking.figures.frames
    options: {by_scale: true}
    methods: [kcf, dsst, samf, kcfdp, sea_kcf, added]
    datasets: [sea]
  fig15:
    title: Precision and success by degree of scale change
    draw: aeroexp.tasks.tracking.figures.plots_by_scale
    methods: [kcf, dsst, samf, kcfdp, sea_kcf, added]
    datasets: [sea]
  fig16:
    title: Precision and success in one pass (OPE)
    draw: aeroexp.tasks.tracking.figures.plots
    methods: [
      kcf, kcf_wide, dsst, samf, kcfdp, lct, sea_kcf, sea_kcf_refined, sea_tracker, hybrid_tracker,
      opencv_kcf, opencv_csrt, nanotrack, vittrack, added
      ]
    datasets: [sea, added]
  fig17:
    title: Precision and success when started from later frames (TRE)
    draw: aeroexp.tasks.tracking.figures.plots
    options: {protocol: tre}
    methods: [kcf, kcf_wide, dsst, samf, kcfdp, lct, sea_kcf, sea_tracker, hybrid_tracker, added]
    datasets: [sea]
  speed:
    title: Success against speed
    plot: scatter
    x: fps
    y: success_auc
    log_x: true
    interval: none
    methods: [kcf, dsst, samf, lct, sea_kcf, sea_tracker, hybrid_tracker, opencv_csrt, nanotrack, vittrack, added]
    datasets: [sea]
  worst_cases:
    title: The frame in which a tracker lost its target
    draw: aeroexp.tasks.tracking.figures.worst_cases
    methods: [kcf, kcf_wide, lct, sea_kcf, sea_tracker, added]
    datasets: [sea, shake]

claims:
  shake_precision:
    text: Under heavy shake, Sea-KCF's precision is 92%.
    measure: precision_at_20(sea_kcf, shake)
    near: 0.92
    tolerance: 0.05
    needs: [data]
    unit: "%"
  shake_kcf:
    text: Under heavy shake, KCF's precision is 3%.
    measure: precision_at_20(kcf, shake)
    near: 0.03
    tolerance: 0.05
    needs: [data]
    unit: "%"
  shake_first:
    text: Under shake, Sea-KCF is more precise than KCF, wide KCF and LCT.
    main: true
    measure: >-
      precision_at_20(sea_kcf, shake) - max(precision_at_20(kcf, shake),
      precision_at_20(kcf_wide, shake), precision_at_20(lct, shake))
    above: 0
    unit: points
  shake_lct_second:
    text: Under shake, LCT is more precise than both KCF and wide KCF.
    measure: >-
      precision_at_20(lct, shake) - max(precision_at_20(kcf, shake),
      precision_at_20(kcf_wide, shake))
    above: 0
    unit: points
  shake_wide_partly:
    text: Under shake, a wide window helps KCF only partly, to a precision between KCF's and Sea-KCF's.
    measure: >-
      min(precision_at_20(kcf_wide, shake) - precision_at_20(kcf, shake),
      precision_at_20(sea_kcf, shake) - precision_at_20(kcf_wide, shake))
    above: 0
    unit: points
  slow_auc:
    text: With slow change of scale, Sea-KCF's success AUC is 85.5%.
    measure: success_auc_slow(sea_kcf, sea)
    near: 0.855
    tolerance: 0.03
    needs: [data]
    unit: "%"
  slow_margin:
    text: With slow change of scale, Sea-KCF's success AUC is 3.3 points ahead of DSST.
    measure: success_auc_slow(sea_kcf, sea) - success_auc_slow(dsst, sea)
    near: 0.033
    tolerance: 0.03
    needs: [data]
    unit: points
  slow_first:
    text: With slow change of scale, Sea-KCF's success AUC is above that of KCF, DSST, SAMF and KCFDP.
    measure: >-
      success_auc_slow(sea_kcf, sea) - max(success_auc_slow(kcf, sea),
      success_auc_slow(dsst, sea), success_auc_slow(samf, sea), success_auc_slow(kcfdp, sea))
    above: 0
    unit: points
  fast_auc:
    text: With fast change of scale, Sea-KCF's success AUC is 73.7%.
    measure: success_auc_fast(sea_kcf, sea)
    near: 0.737
    tolerance: 0.03
    needs: [data]
    unit: "%"
  fast_margin:
    text: With fast change of scale, Sea-KCF's success AUC is 0.8 points ahead of KCFDP.
    measure: success_auc_fast(sea_kcf, sea) - success_auc_fast(kcfdp, sea)
    near: 0.008
    tolerance: 0.03
    needs: [data]
    unit: points
  fast_first:
    text: With fast change of scale, Sea-KCF's success AUC is above that of KCF, DSST, SAMF and KCFDP.
    measure: >-
      success_auc_fast(sea_kcf, sea) - max(success_auc_fast(kcf, sea),
      success_auc_fast(dsst, sea), success_auc_fast(samf, sea), success_auc_fast(kcfdp, sea))
    above: 0
    unit: points
  aspect_auc:
    text: With fast change of aspect, Sea-KCF's success AUC is 65.6%.
    measure: success_auc_aspect(sea_kcf, sea)
    near: 0.656
    tolerance: 0.03
    needs: [data]
    unit: "%"
  aspect_margin:
    text: With fast change of aspect, Sea-KCF's success AUC is 26.9 points ahead of DSST.
    measure: success_auc_aspect(sea_kcf, sea) - success_auc_aspect(dsst, sea)
    near: 0.269
    tolerance: 0.03
    needs: [data]
    unit: points
  aspect_first:
    text: With fast change of aspect, Sea-KCF's success AUC is above that of KCF, DSST, SAMF and KCFDP.
    measure: >-
      success_auc_aspect(sea_kcf, sea) - max(success_auc_aspect(kcf, sea),
      success_auc_aspect(dsst, sea), success_auc_aspect(samf, sea),
      success_auc_aspect(kcfdp, sea))
    above: 0
    unit: points
  easy_groups_precise:
    text: With slow and with fast change of scale, KCF, DSST, SAMF, KCFDP and Sea-KCF all have 100% precision.
    measure: >-
      min(precision_at_20_slow(kcf, sea), precision_at_20_slow(dsst, sea),
      precision_at_20_slow(samf, sea), precision_at_20_slow(kcfdp, sea),
      precision_at_20_slow(sea_kcf, sea), precision_at_20_fast(kcf, sea),
      precision_at_20_fast(dsst, sea), precision_at_20_fast(samf, sea),
      precision_at_20_fast(kcfdp, sea), precision_at_20_fast(sea_kcf, sea))
    at_least: 0.995
    needs: [data]
    unit: "%"
  aspect_precise:
    text: With fast change of aspect, Sea-KCF's precision is 100%.
    measure: precision_at_20_aspect(sea_kcf, sea)
    at_least: 0.995
    needs: [data]
    unit: "%"
  aspect_alone:
    text: With fast change of aspect, none of KCF, DSST, SAMF and KCFDP is as precise as Sea-KCF.
    measure: >-
      precision_at_20_aspect(sea_kcf, sea) - max(precision_at_20_aspect(kcf, sea),
      precision_at_20_aspect(dsst, sea), precision_at_20_aspect(samf, sea),
      precision_at_20_aspect(kcfdp, sea))
    above: 0
    unit: points
  product_outlines:
    text: The product of Sea-KCF's colour and edge maps outlines the true mask better than either map (boundary F-measure).
    measure: >-
      outline_f_product(sea_kcf, sea) - max(outline_f_i_a(sea_kcf, sea),
      outline_f_i_b(sea_kcf, sea))
    above: 0
  em_settles:
    text: Sea-KCF's split of sky and sea settles in about five iterations of expectation maximisation.
    measure: em_iterations(sea_kcf, sea)
    near: 5
    tolerance: 2
  overall_precision:
    text: Sea-KCF's precision is at least 26 points above that of the other correlation filters.
    measure: >-
      precision_at_20(sea_kcf, sea) - max(precision_at_20(kcf, sea),
      precision_at_20(kcf_wide, sea), precision_at_20(dsst, sea), precision_at_20(samf, sea),
      precision_at_20(kcfdp, sea), precision_at_20(lct, sea))
    at_least: 0.26
    needs: [data]
    unit: points
  overall_success:
    text: Sea-KCF's success AUC is at least 16 points above that of the other correlation filters.
    measure: >-
      success_auc(sea_kcf, sea) - max(success_auc(kcf, sea), success_auc(kcf_wide, sea),
      success_auc(dsst, sea), success_auc(samf, sea), success_auc(kcfdp, sea),
      success_auc(lct, sea))
    at_least: 0.16
    needs: [data]
    unit: points
  ope_first_precision:
    text: In one pass (OPE), Sea-KCF is more precise than KCF, wide KCF, DSST, SAMF, KCFDP and LCT.
    measure: >-
      precision_at_20(sea_kcf, sea) - max(precision_at_20(kcf, sea),
      precision_at_20(kcf_wide, sea), precision_at_20(dsst, sea), precision_at_20(samf, sea),
      precision_at_20(kcfdp, sea), precision_at_20(lct, sea))
    above: 0
    unit: points
  ope_first_success:
    text: In one pass (OPE), Sea-KCF has a higher success AUC than KCF, wide KCF, DSST, SAMF, KCFDP and LCT.
    main: true
    measure: >-
      success_auc(sea_kcf, sea) - max(success_auc(kcf, sea), success_auc(kcf_wide, sea),
      success_auc(dsst, sea), success_auc(samf, sea), success_auc(kcfdp, sea),
      success_auc(lct, sea))
    above: 0
    unit: points
  tre_first_precision:
    text: Started from later frames (TRE), Sea-KCF is more precise than KCF, wide KCF, DSST, SAMF, KCFDP and LCT.
    measure: >-
      tre_precision_at_20(sea_kcf, sea) - max(tre_precision_at_20(kcf, sea),
      tre_precision_at_20(kcf_wide, sea), tre_precision_at_20(dsst, sea),
      tre_precision_at_20(samf, sea), tre_precision_at_20(kcfdp, sea),
      tre_precision_at_20(lct, sea))
    above: 0
    unit: points
  tre_first_success:
    text: Started from later frames (TRE), Sea-KCF has a higher success AUC than KCF, wide KCF, DSST, SAMF, KCFDP and LCT.
    measure: >-
      tre_success_auc(sea_kcf, sea) - max(tre_success_auc(kcf, sea),
      tre_success_auc(kcf_wide, sea), tre_success_auc(dsst, sea), tre_success_auc(samf, sea),
      tre_success_auc(kcfdp, sea), tre_success_auc(lct, sea))
    above: 0
    unit: points
  real_time:
    text: Sea-KCF keeps up with the camera's 30 frames/s on a CPU.
    main: true
    measure: fps(sea_kcf, sea)
    at_least: 30
    unit: frames/s

presets:
  demo:
    methods:
      opencv_csrt: null # it would take as long as all the rest
      hybrid_tracker: null # these three need a download
      nanotrack: null
      vittrack: null
    tables: {otb: null}
    datasets:
      otb: null
      sea:
        dataset: sea_synthetic
        dataset.frames: 40
        dataset.protocols: [ope, tre]
        dataset.tre_starts: 2
        label: Sea
        note: The test from later frames (TRE) has 2 starts here, not 20.
  public:
    datasets:
      sea:
        dataset: sea
        dataset.protocols: [ope, tre]
        dataset.tre_starts: 5
        label: Sea
        note: The test from later frames (TRE) has 5 starts here, not 20.
  paper: # the authors' videos are private: this is every tracker and protocol on the public ones
    seeds: [0, 1, 2]
    datasets:
      sea: {dataset: sea, dataset.protocols: [ope, tre, sre], seeds: [0], label: Sea}
      otb: {dataset: otb, seeds: [0], label: OTB}
      displaced: null
    tables:
      shake: {title: Under camera shake, datasets: [shake], metrics: [precision_at_20, success_auc, fps]}
      sre:
        title: Started from a displaced box (SRE)
        methods: [kcf, kcf_wide, dsst, samf, kcfdp, lct, sea_kcf, sea_tracker, hybrid_tracker, added]
        datasets: [sea]
        metrics: [sre_precision_at_20, sre_success_auc]
