"""One way to fit a model, with scikit-learn and Lightning behind it."""
