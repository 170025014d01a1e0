# A scikit-learn classifier by itself, which gets thumbnails as vectors.
_target_: sklearn.neighbors.KNeighborsClassifier
n_neighbors: 3
