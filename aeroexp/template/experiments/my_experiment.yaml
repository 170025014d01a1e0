# The first paper's experiment, with one more method and another dataset.
extends: fast_classifier
title: My method beside the paper's
methods:
  my_method: {label: My method}
datasets:
  # For your own images, a folder a class: {dataset: image_folder, dataset.root: my_images}
  spacecraft: {dataset: aircraft_synthetic, dataset.train_per_class: 20, label: Aircraft}
tables:
  open_choices: null
claims: null
