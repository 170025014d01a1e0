title: A torch module and two scikit-learn classifiers, in daylight and at dusk
seeds: [0, 1]
overrides: {augmentation: dusk}
methods:
  svm: {method.features: hog}
  small_cnn: {}
  forest: {}
  neighbours: {}
datasets:
  shapes: {}
tables:
  accuracy: {title: Accuracy, conditions: [clean, dusk]}
