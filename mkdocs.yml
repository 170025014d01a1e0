site_name: aeroexp
site_description: Reproducible vision experiments, from a config file to the tables of a paper
strict: true
validation: {omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn}
hooks: [docs/theme/hooks.py]
exclude_docs: |
  *.py
  __pycache__/
  figures/*.yaml
  figures/*.csv
watch: [conf]

theme:
  name: material
  font: false # the site loads nothing from other hosts
  palette: {primary: blue grey, accent: blue}
  features: [navigation.sections, navigation.footer, content.code.copy, search.highlight]
extra_css: [theme/manual.css]

plugins:
  - search:
      separator: '[\s\-.,:=/()\[\]]+' # so that train_per_class finds dataset.train_per_class=5

markdown_extensions:
  - tables
  - toc: {permalink: true, toc_depth: 3}
  - pymdownx.highlight: {pygments_lang_class: true}
  - pymdownx.superfences

nav:
  - Start here: index.md
  - Tasks:
      - Tutorial: guide/tutorial.md
      - guide/reproduce-a-paper.md
      - reading-a-report.md
      - guide/add-a-method.md
      - guide/add-data.md
      - guide/sweep.md
      - guide/run-on-a-cluster.md
      - guide/make-a-table.md
      - guide/hand-to-a-reviewer.md
      - guide/use-a-method.md
      - guide/manage-runs.md
      - mlflow-ui.md
      - Move from the template: guide/from-the-template.md
  - Reference:
      - commands.md
      - config.md
      - settings.md
      - python.md
      - experiments.md
      - tables.md
      - figures.md
      - datasets.md
      - reuse.md
      - hydra.md
      - formats.md
  - Protocols and methods:
      - classification.md
      - splits.md
      - networks.md
      - matching.md
      - tracking.md
      - tracking-files.md
      - trackers.md
      - statistics.md
  - Results:
      - Fast classifier: papers/fast_classifier.md
      - Aircraft under corruption: papers/aircraft_robustness.md
      - Scene matching: papers/scene_matching.md
      - Tracking at sea: papers/sea_tracking.md
      - performance.md
  - development.md
